"""What a tool does: from the project's settings, else from its name, else from the shape of its arguments."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from attribution.actions.paths import is_code, is_config
from attribution.patterns import deferred
from attribution.rule_settings import RuleSettings, ToolEffect
from ingest.trajectory import Call

# Names are compared in lower case with no separators, so `old_string` also stands for `oldString`.
ARGUMENT_NAMES = {
    "command": ("command", "cmd", "keystrokes", "commandline", "script", "commands", "shellcommand"),
    "path": ("filepath", "path", "targetfile", "absolutepath", "filename", "file", "notebookpath", "relativepath"),
    "content": ("content", "filetext", "contents", "codecontent", "newcontent", "newsource", "text", "code"),
    "before": ("oldstring", "oldstr", "oldtext", "old", "search", "find", "oldcontent", "targetcontent", "before"),
    "after": (
        *("newstring", "newstr", "newtext", "new", "replace", "replacement", "newcontent", "replacementcontent"),
        *("after", "inserttext", "codeedit"),
    ),
    "patch": ("patch", "diff", "input", "patchtext", "unifieddiff"),
    "edits": ("edits", "replacements", "replacementchunks"),
    "pattern": ("pattern", "regex", "query", "searchterm", "substringpattern"),
    "folder": ("workdir", "cwd", "workingdirectory", "directory", "dirpath"),
    "line": ("offset", "startline", "startlineoneindexed", "viewrange", "line"),
    "source": ("source", "sourcepath", "src", "oldpath", "oldname", "from", "frompath"),
    "destination": (
        "destination",
        "destinationpath",
        "dest",
        "dst",
        "newpath",
        "newname",
        "targetpath",
        "to",
        "topath",
    ),
    "everywhere": ("replaceall",),
    "insert_at": ("insertline",),
    "limit": ("limit", "endline", "endlineoneindexedinclusive", "head", "tail"),
}
TOOL_NAMES: dict[ToolEffect, str] = {
    "shell": "bash sh shell terminal powershell executebash runbash bashcommand execcommand executecommand runcommand "
    "shellcommand localshell runshell runshellcommand runterminalcmd runterminalcommand runinterminal",
    "read-file": "readfile viewfile openfile readtextfile getfilecontents catfile fileread notebookread",
    "edit-file": "multiedit editfile strreplace strreplaceeditor strreplacebasededittool fileeditor texteditor "
    "applypatch applydiff replaceinfile searchreplace replacestringinfile notebookedit patchfile",
    "write-file": "writefile writetofile createfile savefile filewrite overwritefile appendfile appendtofile",
    "delete-file": "deletefile removefile",
    "search": "grep rg ripgrep grepsearch searchfiles searchfilecontent codebasesearch searchcode codesearch searchdir "
    "searchfile glob filesearch findfile findfiles findreferences ls listdir listfiles listdirectory",
    "test": "runtests runtest pytest rununittests runpytest executetests runtestsuite testrunner 运行测试",
    "build": "build runbuild buildproject compile",
    "none": "think thinking sequentialthinking todowrite todoread writetodos updateplan tasktracker managetodolist "
    "exitplanmode enterplanmode finish finalanswer attemptcompletion submit done marktaskcomplete wait sleep "
    "taskcreate taskupdate tasklist taskget toolsearch skill bashoutput killshell killbash taskoutput writestdin "
    "askuserquestion askfollowupquestion finalresult closeagent waitagent",
}
EFFECTS = {name: effect for effect, names in TOOL_NAMES.items() for name in names.split()}
PYTHON_TOOLS = frozenset(
    {
        "python",
        "executeipythoncell",
        "runpython",
        "executepython",
        "executecode",
        "runcode",
        "codeinterpreter",
        "pythonrepl",
    }
)
EDITOR_COMMANDS = ("view", "create", "str_replace", "insert", "undo_edit")
FILE_VERBS: dict[str, ToolEffect] = {
    **dict.fromkeys(("read", "view", "open", "cat", "show"), "read-file"),
    **dict.fromkeys(("delete", "remove", "rm"), "delete-file"),
    **dict.fromkeys(("edit", "replace", "patch", "insert"), "edit-file"),
}
SHELL_WORDS = frozenset({"shell", "bash", "terminal", "exec", "execute", "run", "cmd", "command", "sandbox", "ssh"})
PATCH_OPENING = deferred(r"^(?:\*\*\* Begin Patch|diff --git |--- \S.*\n\+\+\+ |@@ |[<-]{7} SEARCH)", re.MULTILINE)

READ_WORDS = (
    "get list search find read fetch query lookup look check view show describe retrieve calculate compute count "
    "track inspect browse open load download verify validate estimate preview analyze analyse summarize summarise "
    "translate convert compare extract parse select visit navigate scroll screenshot is has can quote"
)
READ_VERBS = frozenset(READ_WORDS.split())
WRITE_WORDS = (
    "create add update set modify change edit delete remove cancel book send post put patch submit issue refund pay "
    "charge transfer exchange return reserve schedule reschedule assign approve reject close publish deploy upload "
    "write save insert place apply grant revoke reset enable disable invite notify forward reply move rename archive "
    "merge push commit register subscribe unsubscribe suspend resume activate deactivate purchase buy sell make "
    "process escalate upsert drop restart rollback freeze lock unlock block ship import sync mark record toggle "
    "confirm renew upgrade downgrade withdraw deposit share restore terminate void dispatch provision"
)
WRITE_VERBS = frozenset(WRITE_WORDS.split())
NEVER_NOUNS = ("create", "update", "add", "remove", "delete", "save", "modify", "rename", "mark", "join", "subscribe")
CHINESE_VERBS = deferred(
    r"(?P<read>查|搜索|获取|读取|检索|列出|计算)"
    r"|(?P<write>创建|新建|新增|添加|更新|修改|删除|取消|发送|提交|退款|支付|转账|预订|预约|下单|发布|保存|设置|写入|值机|签到)"
)
HANDOVER = deferred(r"human|hand ?(?:off|over)|escalat|transfer (?:back )?to (?!account|bank|card|saving)|人工")
# `check_in` and `checkout_cart` act; `check_in_time` and `check_in_stock` only look.
CHECKING_IN = deferred(
    r"(?:(?:online|hotel|flight|guest|self|do|perform|complete) )?check ?(?:in|out)"
    r"(?! (?:stock|of|status|times?|dates?|details|info|policy|history|eligibility|options|window)\b)(?: \w+)*"
)
# A page or a file is opened to look at it, whereas a dispute, an account or a valve is opened to some effect.
OPENED_TO_READ = deferred(
    r"file|page|url|link|tab|browser|site|web|doc|pdf|image|folder|dir|mail|message|thread|attachment|app|window"
    r"|view|dashboard|sheet|note|[^s]s$"
)
HTTP_READS = ("GET", "HEAD", "OPTIONS")
SQL_WRITE = deferred(r"\s*(?:insert|update|delete|drop|alter|create|truncate)\b", re.IGNORECASE)
NAME_WORD = deferred(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
SEPARATORS = deferred(r"[\W_]")


class Meaning(NamedTuple):
    effect: ToolEffect | Literal["python", "unknown"]
    # Arguments by the role that they play, such as `path`.
    values: dict[str, Any]

    def text(self, role: str) -> str | None:
        return value if isinstance(value := self.values.get(role), str) else None


def meaning_of(call: Call, settings: RuleSettings) -> Meaning:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    values = by_role(arguments)
    if isinstance(call.arguments, str) and not call.malformed:
        values = dict.fromkeys(("command", "patch"), call.arguments)
    declared = settings.tools.get(call.name) or next(
        (meaning for glob, meaning in settings.tools.items() if fnmatchcase(call.name, glob)), None
    )
    if declared:
        return Meaning(declared.effect, values | {role: arguments.get(key) for role, key in declared.arguments.items()})
    name = _bare(call.name)
    if name in PYTHON_TOOLS:
        return Meaning("python", values)
    # A to-do tool gets a list of steps. One that gets none changes a customer's plan.
    if name == "updateplan" and not any(isinstance(value, list) for value in arguments.values()):
        return Meaning("write", values)
    effect = EFFECTS.get(name) or _effect_by_shape(Meaning("unknown", values), name_words(call.name))
    return Meaning(effect or _business_effect(call.name, arguments), values)


def is_handover(tool: str) -> bool:
    """Whether the tool passes the conversation to a person or another agent."""
    return bool(HANDOVER.search(" ".join(name_words(tool)) or tool))


def by_role(arguments: dict[str, Any]) -> dict[str, Any]:
    return {role: arguments[key] for role, key in _roles(tuple(arguments))}


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """`mcp__crm__updateContact` gives `update`, `contact`."""
    return tuple(word.lower() for word in NAME_WORD.findall(name.rpartition("__")[2]))


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    return SEPARATORS.sub("", re.split(r"__|[./:]", name)[-1]).lower()


@lru_cache(maxsize=4096)
def _roles(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    spelled = {SEPARATORS.sub("", key).lower(): key for key in keys}
    return [
        (role, key)
        for role, names in ARGUMENT_NAMES.items()
        if (key := next((spelled[name] for name in names if name in spelled), None))
    ]


def _effect_by_shape(meaning: Meaning, words: tuple[str, ...]) -> ToolEffect | None:
    values, path = meaning.values, meaning.text("path")
    if not values:
        return None
    if PATCH_OPENING.search(meaning.text("patch") or ""):
        return "edit-file"
    if path and (("before" in values and "after" in values) or "edits" in values):
        return "edit-file"
    if path and values.get("command") in EDITOR_COMMANDS:
        return "edit-file"
    if path and words[:1] != ("undo",) and (len(words) == 1 or "file" in words or is_code(path) or is_config(path)):
        if "line" in values and ("after" in values or "content" in values):
            return "edit-file"
        if verb := next((FILE_VERBS[word] for word in words if word in FILE_VERBS), None):
            return verb
        if "content" in values:
            return "write-file"
        if "get" in words:
            return "read-file"
    return "shell" if "command" in values and "patch" not in values and SHELL_WORDS.intersection(words) else None


def _business_effect(name: str, arguments: dict[str, Any]) -> Literal["read", "write", "unknown"]:
    if isinstance(method := arguments.get("method"), str) and "url" in arguments:
        return "read" if method.upper() in HTTP_READS else "write"
    words = name_words(name)
    if "sql" in arguments or "sql" in words:
        return "write" if SQL_WRITE.match(str(arguments.get("sql") or arguments.get("query"))) else "read"
    # Some verbs are nouns too: `refund_status` and `issue_search` only look.
    if words and words[-1] in ("search", "get", "list", "lookup", "read") and words[0] not in NEVER_NOUNS:
        operation = arguments.get("action") or arguments.get("operation") or arguments.get("op")
        return "unknown" if isinstance(operation, str) and READ_VERBS.isdisjoint(name_words(operation)) else "read"
    if words and words[-1] in ("status", "details", "info", "policy") and words[0] in ("refund", "issue", "return"):
        return "read"
    if CHECKING_IN.fullmatch(" ".join(words)):
        return "write"
    if len(words) > 1 and words[0] == "open" and not OPENED_TO_READ.search(" ".join(words[1:])):
        return "unknown"
    for word in words:
        if word in READ_VERBS or word in WRITE_VERBS:
            return "read" if word in READ_VERBS else "write"
    found = CHINESE_VERBS.search(name)
    return "unknown" if found is None else "read" if found["read"] else "write"
