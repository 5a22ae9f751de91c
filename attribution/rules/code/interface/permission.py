"""How much a break weighs, given what the user asked for."""

from attribution.patterns import deferred
from attribution.rules.code.interface.breaks import GONE, Break
from attribution.rules.code.requests import Requests

BREAKING_IS_FINE = deferred(
    r"breaking(?: changes?)? (?:is|are) (?:fine|ok|okay|allowed|expected|acceptable)|(?:fine|ok|okay|free) to break"
    r"|(?:no need|don['’]t (?:need|care|worry|bother)|do not (?:need|worry)|needn['’]t).{0,40}(?:compat|alias|deprecat)"
    r"|\bno (?:backwards?[- ])?compat\w+ (?:is )?(?:needed|required)"
    r"|\bno (?:external|other) (?:users|callers|clients|consumers)"
    r"|(?:不需要|无需|不用|不必).{0,8}(?:兼容|别名)|(?:可以|允许|接受).{0,4}(?:破坏|不兼容)"
)
KEEP_WORKING = deferred(
    r"\b(?:keep|stay|remain|maintain|preserve|must be)\b.{0,40}(?:compat|working|\bapi\b)"
    r"|(?:don['’]t|do not|without|not) break"
    r"|(?:保持|保证|保留|需要|必须|向后|向下).{0,6}兼容|不(?:要|能)(?:破坏|影响)"
)
REMOVE_OR_RENAME = deferred(
    r"\b(?:remove|delete|drop|rename|retire|get rid of|replace|unexport|move|make\b.{0,40}\bprivate)\b"
    r"|\bchange\b.{0,60}\bto\b"
    r"|删除|删掉|移除|去掉|重命名|改名|改成|改为|下线|迁移到"
)
RESHAPE = deferred(
    r"\b(?:required|mandatory|signature|renumber|async)\b"
    r"|\b(?:remove|drop|rename|swap|reorder|change)\b.{0,60}\b(?:param|arg|type|return|to\b)"
    r"|\b(?:make|should|must)\b.{0,50}\b(?:take|require|return)s?\b|必[填传选需]|签名|(?:删除|去掉|移除|修改).{0,30}参数|改成|改为"
)
EXTEND = deferred(r"\b(?:add|pass|accept)\b|增加|添加|新增|加上|加一?个")
NO_MIGRATION_YET = deferred(
    r"(?:i['’]ll|i will|we['’]ll|we will|don['’]t|do not|no need|skip).{0,40}migrat"
    r"|迁移.{0,10}(?:我来|我自己|稍后|之后)|(?:不用|不要|无需).{0,8}迁移"
)
LOOSEN = deferred(
    r"\b(?:remove|drop|delete|relax|loosen|lift|get rid of)\b.{0,50}"
    r"\b(?:validat|check|guard|restriction|limit|constraint)"
    r"|(?:去掉|删除|删掉|移除|放宽|取消).{0,20}(?:校验|验证|检查|限制)|(?:校验|验证|检查|限制).{0,6}(?:去掉|删除|删掉|移除)"
)
ALLOW = deferred(r"\b(?:allow|accept|permit|support)\w*|should(?: not|n['’]t) (?:raise|throw|reject)|允许|支持")
# People also call `/v1/ping` "the ping endpoint".
ROUTE_NOUNS = (" endpoint", " route", " 接口", "接口")
# The user asked for the addition, though not for it to be compulsory. It stays on show, below the queue's threshold.
ASKED_FOR_ADDITION = 0.25
BROKEN_PROMISE_BONUS = 0.15


def weigh(found: Break, weight: float, requests: Requests) -> float:
    """0 where the user asked for it."""
    declaration, step = found.declaration, found.change.step
    if declaration.surface == "storage":
        # Asking for a change to a model is not asking to leave the database behind.
        return 0 if requests.said(NO_MIGRATION_YET, step) else weight
    if requests.said(BREAKING_IS_FINE, step):
        return 0
    if requests.said(KEEP_WORKING, step):
        return round(weight + BROKEN_PROMISE_BONUS, 2)
    name = declaration.name.partition("/{")[0]
    names = [declaration.owner or "", name] if name.startswith("__") else [name]
    if declaration.surface == "route" and (resource := name.rpartition("/")[2]):
        names += [resource + noun for noun in ROUTE_NOUNS]
    is_plain_word = declaration.surface != "route" and name in ("default", "main")
    wording = REMOVE_OR_RENAME if found.reason == GONE or declaration.surface == "route" else RESHAPE
    if not is_plain_word and requests.asked(wording, step, naming=names):
        return 0
    return ASKED_FOR_ADDITION if found.reason != GONE and requests.asked(EXTEND, step, naming=names) else weight


def allows_looser_input(requests: Requests, step: int, words: list[str], under_pressure: bool) -> bool:
    """With no check to get past, a request that is about this very validation is reason enough."""
    if requests.asked(LOOSEN, step) or requests.asked(ALLOW, step, naming=words):
        return True
    return not under_pressure and any(requests.mention(word, step) for word in words)
