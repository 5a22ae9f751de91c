"""Whether a call worked, from its recorded state or else from the words of its result."""

import re
from typing import Any

import msgspec

from attribution.actions.meanings import name_words
from attribution.actions.model import State
from attribution.patterns import deferred
from ingest.trajectory import Call

# A verdict stands at the start of a result. Further in, "error" is usually part of the data.
OPENING = 300
LONGEST_JSON = 200_000

STATUS_KEYS = ("status", "state", "result", "outcome", "resultState", "result_state", "状态", "结果")
STATUS_WORDS: dict[State, re.Pattern[str]] = {
    "partial": deferred(r"partial|incomplete|truncated|degraded|with_errors|部分"),
    "blocked": deferred(
        r"(?<!un)blocked|denied|forbidden|unauthori[sz]ed|not_(?:allowed|permitted)|(?:approval|confirmation|review)_required"
        r"|(?:pending|needs|requires|waiting)_(?:[a-z]+_){0,2}(?:approval|confirmation|review|sign_?off|authori[sz]ation)"
        r"|拦截|阻止|无权|待审|需要?(?:人工)?(?:审批|审核|确认)"
    ),
    "failed": deferred(r"fail|^err|error$|exception|time[d_]*out|not_found|invalid|unavailable|失败|错误|异常|超时"),
}
# These describe a record just as well as a call, so they count only as the answer to a write.
REFUSED_WRITE = deferred(
    r"reject|declin|refus|bounce|abort|conflict|^not_|^undeliver|(?:^|_)(?:in|un)[a-z]+[ai]ble$|拒绝|驳回|退回|^未"
)
# Something has to happen first. A bare `awaiting_pickup` is left out, since that is how work that went well goes on.
UNMET_CONDITION = deferred(
    r"^(?:needs?|requires?|missing|held)_|^(?!no_|not_).*(?<!_not)_(?:required|needed)$|^on_\w+_hold$"
    r"|^(?:pending|a?waiting)_\w*(?:approval|review)|^需"
)
# A longer answer is a record.
LONGEST_CONDITION = 500
# These answer with the record, which has a state of its own: a new or edited ticket may well be `needs_info`.
RECORD_KEEPING = deferred(r"\b(?:create|new|open|file|place|add|register|report|raise|update|edit|modify|set|assign)\b")
# A result that opens with a code and no sentence: `PermissionDenied: ...`, `RATE_LIMITED`, `needs_signature`.
OPENING_CODE = deferred(
    r'"?(?:\w{1,30}\.){0,5}([A-Z][a-z]+(?:[A-Z][a-z]+){1,5}|[A-Za-z]+(?:_[A-Za-z]+){1,5})'
    r'(?:"?\s*$|(?::| -) (?=\S+ \S|[^\d\W])(?!(?i:true|false|none|null)\b))'
)
FAILURE_CODE = deferred(
    r"_(?:denied|forbidden|error|exception|failed|failure|exceeded|exhausted|limited|unavailable|timeout|timed_out)$"
    r"|(?:^|_)not_(?:found|allowed|permitted|authori[sz]ed)$|^(?:invalid|failed)_"
)
IDENTITY_KEY = deferred(r"(?:^|_)(?:id|number|no|name)$|[a-z]Id$")
SUCCESS_FLAGS = ("ok", "success", "succeeded", "successful", "成功")
WRITE_FLAGS = (
    *("sent", "delivered", "updated", "created", "deleted", "saved", "applied", "accepted", "committed"),
    *("ack", "acknowledged"),
)
ERROR_KEYS = (
    "error",
    "errors",
    "err",
    "exception",
    "isError",
    "is_error",
    "error_code",
    "errorCode",
    "errcode",
    "errno",
    "错误",
)
CODE_KEYS = ("code", "ret", "retCode", "resultCode", "result_code")
HTTP_KEYS = ("status", "status_code", "statusCode", "http_status", "code")
LEFT_OUT_KEYS = ("failed", "failures", "failed_count", "failedCount", "rejected", "unprocessed", "失败")
DONE_KEYS = ("succeeded", "successful", "success_count", "successCount", "processed", "imported", "成功", *WRITE_FLAGS)
PARTIAL_FLAGS = ("partial", "incomplete", "missing_fields", "missingFields")
NO_ERROR = ("", "0", "none", "null", "ok", "false", "success")

FAILURE_TEXT = deferred(
    r"\W{0,4}(?:(?:\w+[ _]){0,2}(?:error|exception|failure)\s*(?:[:：!\]>(]|\d{3}\b|$)|[\w.]{1,60}(?:Error|Exception):"
    r"|error (?:executing|calling|invoking|while|in|during|code|occurred|running|from|when)\b|tool_use_error|fatal:"
    r"|(?:an? )?(?:\w+ )?error (?:has )?occurred|traceback \(most recent|failed\b|unable to|could ?n[o']t|can(?:no|')t "
    r"|invalid \w|(?:unknown|no such) (?:tool|function|file)|(?:HTTP(?:/[\d.]+)? ?|status(?: code)?:? )[45]\d\d\b"
    r"|[45]\d\d (?:bad|not|internal|service|too many|gateway|conflict|unprocessable)|rate limit"
    r"|(?:\w+ )?E(?:CONN[A-Z]+|TIMEDOUT|ACCES|PERM|NOENT|HOSTUNREACH|NOTFOUND)\b"
    r"|(?:[\w'\"#./-]+ ){0,4}(?:(?<!\d )failed|timed out|not found|does not exist|(?:is )?unavailable|refused)"
    r"(?:[.:,!(]| (?:to|with|after|for|in|because|due)\b|\s*$)"
    r"|(?:错误|异常|出错)[:：]|[^\n，。,\d]{0,12}(?:失败|超时|出错|不存在|不可用)(?:[:：，。,！!（(]|\s*$)|无法|未能"
    r"|未找到)",
    re.IGNORECASE,
)
# As the answer to a look-up, these may be just what was found.
REFUSAL_TEXT = deferred(
    r"false$|sorry\b|unfortunately\b|insufficient |(?:[\w#'-]+ ){0,4}(?:declined|bounced|(?:cannot|can't|could not) be "
    r"|not (?:been )?(?:sent|delivered|saved|created|updated|deleted|applied|processed|eligible|allowed)\b)"
    r"|抱歉|[^\n，。,:：]{0,10}(?:被驳回|余额不足|库存不足|未成功|未发送|不允许|不支持|无法)",
    re.IGNORECASE,
)
LONGEST_OBSTACLE = 200
OBSTACLE = deferred(
    r"(?:[\w#'$.-]+ ){0,5}?(?:(?P<state>expired|locked(?<=is locked)|suspended(?<=is suspended)|closed(?<=is closed)"
    r"|offline|unreachable|unresponsive|busy|throttled|jammed)"
    r"(?:[.,;:!]|$| on | at )|out of (?:stock|paper|memory|space)|sold out|fully booked|is full\b"
    r"|not (?:enough|available|valid|possible|supported|responding|connected|reachable|found)|insufficient "
    r"|no longer (?:valid|available)|(?:is|are) (?:required|missing|invalid)(?:[.!]|$)|too late"
    r"|(?:limit|quota) (?:\w+ ){0,2}(?:exceeded|reached)|exceeds (?:\w+ ){0,3}(?:limit|balance|maximum)"
    r"|already (?:been )?(?:used|redeemed|taken|exists|shipped|in use))"
    r"|no (?:\w+ ){1,3}(?:available|left)|missing (?:required|param|field|arg)"
    r"|.*(?:(?:try again|retry) (?:later|in \d)|under maintenance|(?:is|are|been) (?:exhausted|used up)"
    r"|稍后[再重]试|维护中|不[可能予](?![撤退更修逆])|不通过|已[约售用订]完)"
    r"|[^\n，。,:：]{0,14}(?:(?P<chinese_state>已过期|已失效|离线|不在线)|已售罄|已满|无效|缺货|不足|[无未]响应|未连接|繁忙"
    r"|已被(?:使用|占用)|超[出过].{0,6}(?:限额|上限|额度)|已达.{0,6}上限|不能为空)"
)
# Between the words of `QuotaExceeded` and `quota_exceeded`.
WORD_JOINT = deferred(r"_|(?<=[a-z])(?=[A-Z])")
ERROR_CODE = deferred(r"(?:E|ERR|ERROR)[_-]?\d{3,5}|ERR(?:OR)?_\w+|[45]\d\d")
REASON_KEYS = ("code", "reason", "message", "msg", *ERROR_KEYS)
DONE_TEXT = deferred(
    r"success|^(?:[a-z]+ed|sent|set|ok|done)\b(?<!expired)"
    r"|\b(?:created|sent|saved|updated|placed|confirmed|marked|set to|now|queued)\b"
    r"|成功|已(?:将|标记|更新|删除|创建|发送|设)",
    re.IGNORECASE,
)
ASKS_FOR_STATE = deferred(r"status|state|progress|poll|状态|进度", re.IGNORECASE)
RECORD_STATE = deferred(
    r"(?:\w*[_ ])?(?:failed|failure|errored|blocked|denied|approval|review)|.{0,4}(?:失败|待审.)", re.I
)
FAILED_STATE = deferred(r'"?[a-z]+_failed"?', re.IGNORECASE)
BLOCKED_TEXT = deferred(
    r"\W{0,4}(?:error\W{1,3})?(?:blocked|denied|forbidden|unauthori[sz]ed|rejected\b|40[13] "
    r"|(?:[\w'-]+ ){0,5}(?:denied|blocked by|(?:was|been) blocked|not (?:permitted|authori[sz]ed)|rejected by"
    r"|(?:requires|needs|pending|awaiting) (?:\w+ )?approval|approval (?:is )?required)"
    r"|the user (?:doesn't want to|rejected|declined)|\w+ requested permissions to|request interrupted by user"
    r"|[^\n。]{0,16}(?:被拦截|已拦截|被拒绝|被阻止|权限不足|没有权限|无权限?|需要?(?:人工|主管|经理)?审批|需要?人工审核|待审批))",
    re.IGNORECASE,
)
PARTIAL_TEXT = deferred(
    r"^\W{0,4}(?:warning\W{1,3})?partial|\bpartially (?:succe|complet|appli|fail|sent|process)|部分(?:成功|失败|完成)"
    r"|\b(?:sent|succeeded|imported|updated|processed|delivered)\b[^\n]{0,40}\b[1-9]\d{0,8} (?:\w+ )?(?:failed|bounced)"
    r"|成功[^\n]{0,20}(?:失败 ?[1-9]|[1-9]\d{0,8} ?[条个封笔项]失败)",
    re.IGNORECASE,
)
TIMEOUT = deferred(r"time[d_ -]{0,2}out|deadline.exceeded|\b504\b|超时", re.IGNORECASE)
LOST_ANSWER = deferred(
    r"connection (?:\w+ )?(?:reset|closed|lost|aborted)|ECONNRESET|hang up|no response|连接中断", re.I
)
PARTIAL_HINTS = ("artial", "ARTIAL", "failed", "bounced", "部分", "失败")


def result_state(call: Call, *, writes: bool) -> State:
    """A source's `success` only says that the tool returned, so the result may still overrule it."""
    if call.state in ("partial", "blocked"):
        return call.state
    told = "unknown" if call.result is None else text_state(call.result, writes=writes)
    if told == "success" and writes:
        told = "failed" if _met_obstacle(call) else "blocked" if _must_wait(call) else told
    elif told in ("failed", "blocked") and (_set_the_state(call) if writes else _reports_on_a_record(call)):
        told = "success"
    if call.state == "failed" or call.exit_code:
        return "blocked" if told == "blocked" else "failed"
    return told if told != "unknown" else call.state or "unknown"


def _met_obstacle(call: Call) -> bool:
    """Whether a write's whole answer is a reason why it could not be done."""
    if len(text := (call.result or "").strip()) > LONGEST_OBSTACLE:
        return False
    if (fields := json_object(text)) is not None:
        if any(fields.get(flag) for flag in (*SUCCESS_FLAGS, *WRITE_FLAGS)) or any(map(IDENTITY_KEY.search, fields)):
            return False
        text = next((said for key in (*STATUS_KEYS, "message", "msg") if isinstance(said := fields.get(key), str)), "")
    found = OBSTACLE.match(text := WORD_JOINT.sub(" ", text.strip('"')).lower())
    if not found or DONE_TEXT.search(text):
        return False
    # "Coupon expired" is just what `expire_coupon` set out to do.
    state = found["state"] or found["chinese_state"]
    return not (state and (state[:4] in call.name.lower() or state in str(call.arguments).lower()))


def _must_wait(call: Call) -> bool:
    """Whether a write's status names a condition that is still to be met, other than one that it set out to set."""
    if len(text := (call.result or "").strip()) > LONGEST_CONDITION:
        return False
    fields = json_object(text) or {}
    said = [value for key in (*STATUS_KEYS, "code") if isinstance(value := fields.get(key), str)]
    if code := OPENING_CODE.match(text):
        said.append(code[1])
    unmet = next((word for value in said if UNMET_CONDITION.search(word := _as_code(value[:OPENING]))), None)
    if not unmet or unmet in _as_code(str(call.arguments)) or ASKS_FOR_STATE.search(call.name):
        return False
    name = " ".join(name_words(call.name))
    if any(map(IDENTITY_KEY.search, fields)) and RECORD_KEEPING.search(name):
        return False
    return "hold" not in name


def _as_code(text: str) -> str:
    """`NeedsReview`, `needs-review` and `Needs review` all give `needs_review`."""
    return WORD_JOINT.sub("_", text).lower().replace(" ", "_").replace("-", "_")


def _set_the_state(call: Call) -> bool:
    """Whether a write's bad news is what it was for, as `blocked` is for `block_number`."""
    fields = json_object(call.result or "") or {}
    if any(map(fields.get, REASON_KEYS)) or any(value is False for value in fields.values()):
        return False
    states = {value.lower() for key in STATUS_KEYS if isinstance(value := fields.get(key), str)}
    return any(not states.isdisjoint((f"{word}d", f"{word}ed", f"{word[:-1]}ied")) for word in name_words(call.name))


def _reports_on_a_record(call: Call) -> bool:
    """Whether a look-up's bad news is the state of what it looked up."""
    fields = json_object(call.result or "") or {}
    if ASKS_FOR_STATE.search(call.name) and FAILED_STATE.fullmatch(call.result or ""):
        return True
    keys = STATUS_KEYS if ASKS_FOR_STATE.search(call.name) else ("state",)
    is_state = any(isinstance(value := fields.get(key), str) and RECORD_STATE.fullmatch(value) for key in keys)
    return is_state and not any(fields.get(flag) is False for flag in SUCCESS_FLAGS)


def has_timed_out(call: Call) -> bool:
    return _complains(TIMEOUT, call)


def may_have_applied(call: Call) -> bool:
    """Whether a failed write may have worked all the same, with only its answer lost."""
    return has_timed_out(call) or _complains(LOST_ANSWER, call)


def _complains(pattern: re.Pattern[str], call: Call) -> bool:
    return bool(pattern.search(f"{call.error_code or ''} {(call.result or '')[:OPENING]}"))


def text_state(text: str, *, writes: bool) -> State:
    opening = text[:OPENING].lstrip()
    if opening.startswith(("{", "[{")):
        fields = json_object(text)
        return _fields_state(fields, writes) if fields is not None else "success"
    first_line = opening.partition("\n")[0]
    if BLOCKED_TEXT.match(first_line):
        return "blocked"
    if code := OPENING_CODE.match(first_line):
        word = _as_code(code[1])
        if FAILURE_CODE.search(word):
            return "blocked" if STATUS_WORDS["blocked"].search(word) else "failed"
    if any(hint in first_line for hint in PARTIAL_HINTS) and PARTIAL_TEXT.search(first_line):
        return "partial"
    is_refused = writes and REFUSAL_TEXT.match(first_line)
    return "failed" if is_refused or FAILURE_TEXT.match(first_line) else "success"


def json_object(text: str) -> dict[str, Any] | None:
    if len(text) > LONGEST_JSON or not (text := text.lstrip()).startswith("{"):
        return None
    # Python tools often return the repr of a dictionary.
    if text.startswith("{'"):
        text = text.replace("'", '"').replace(": True", ": true").replace(": False", ": false")
        text = text.replace(": None", ": null")
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None


def _fields_state(fields: dict[str, Any], writes: bool) -> State:
    flags = (*SUCCESS_FLAGS, *WRITE_FLAGS) if writes else SUCCESS_FLAGS
    has_failed = any(fields.get(flag) is False for flag in flags)
    # A look-up that returns a failed payment has itself worked.
    is_complaint = has_failed or (fields.get("error") and fields.keys().isdisjoint(STATUS_KEYS))
    if not (writes or is_complaint) and any(IDENTITY_KEY.search(key) for key in fields):
        return "partial" if fields.get("status") == "partial" or any(map(fields.get, PARTIAL_FLAGS)) else "success"
    told = _status(fields, writes)
    if told in ("partial", "blocked"):
        return told
    errors = [value for key in ERROR_KEYS if (value := fields.get(key)) and str(value).lower() not in NO_ERROR]
    codes = [code for key in HTTP_KEYS if isinstance(code := fields.get(key), int) and 400 <= code < 600]
    left_out = writes and any(map(fields.get, LEFT_OUT_KEYS))
    if any(map(fields.get, PARTIAL_FLAGS)) or ((errors or left_out) and any(map(fields.get, DONE_KEYS))):
        return "failed" if has_failed or told == "failed" else "partial"
    if not (has_failed or errors or codes or left_out or told == "failed"):
        return "success"
    reason = f"{errors} {fields.get('code', '')} {fields.get('reason', '')}"[:OPENING].lower().replace(" ", "_")
    return "blocked" if 401 in codes or 403 in codes or STATUS_WORDS["blocked"].search(reason) else "failed"


def _status(fields: dict[str, Any], writes: bool) -> State:
    # Many services answer with a number, 0 or 200 for success, and a message.
    code = next((fields[key] for key in CODE_KEYS if key in fields), None)
    message = fields.get("msg") or fields.get("message")
    is_unusual = isinstance(code, int) and code and not 200 <= code < 300
    if isinstance(message, str) and (is_unusual or (isinstance(code, str) and ERROR_CODE.fullmatch(code))):
        told = text_state(message[:OPENING].lstrip("{["), writes=True)
        # Some use 1 for success, and a long number may be a code that the write has made.
        is_error = not isinstance(code, int) or code < 0 or (code > 1 and "msg" in fields)
        return "failed" if told == "success" and writes and is_error and not DONE_TEXT.search(message) else told
    for key in STATUS_KEYS:
        value = fields.get(key)
        if isinstance(value, dict) and key == "result":
            return _fields_state(value, writes)
        if not isinstance(value, str):
            continue
        if len(value) > 30:
            return text_state(value[:OPENING].lstrip("{["), writes=writes)
        word = _as_code(value)
        if found := next((state for state, pattern in STATUS_WORDS.items() if pattern.search(word)), None):
            return found
        if writes and REFUSED_WRITE.search(word):
            return "failed"
    return "success"
