"""Every call as an attempt at some deed, whether it was a business tool, an edit or a shell command."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Literal

from attribution.actions import Activity
from attribution.actions.meanings import name_words
from attribution.actions.model import (
    Action,
    BusinessCall,
    Check,
    Command,
    FileDeletion,
    FileEdit,
    FileRead,
    State,
    VersionControl,
)
from attribution.patterns import deferred
from attribution.rules.statements.deeds import DEEDS
from attribution.rules.statements.naming import identifiers, stem, word_set, words
from attribution.rules.statements.record import arguments_text, is_delegation
from ingest.trajectory import Call

# `opaque`: it may have done anything.
Effect = Literal["read", "write", "opaque"]

KNOWN_TOOL_WORDS = frozenset(word for deed in DEEDS for word in words(deed.tools))
# Arguments that choose what a general tool does.
OPERATION_KEYS = (
    "action",
    "operation",
    "op",
    "method",
    "command",
    "type",
    "status",
    "state",
    "url",
    "path",
    "endpoint",
)
LOOKED_UP = words("status details info history policy lookup summary options rates balance total count tracking eta")
# `select_seat` and `load_funds` act, and answer briefly. `select_rows` and `load_profile` only look.
MAY_ACT = frozenset(words("select load convert"))
BRIEF_ANSWER = 100
EDIT_WORDS = frozenset(("edit", "write"))
LOOKING_PROGRAMS = frozenset(
    words("ls cat echo printf cd pwd grep rg find head tail wc which diff sort less tree env export true sleep stat du")
)
LOOKING_SUBCOMMANDS = frozenset(words("status log diff show get describe list ls view plan logs branch"))
OPAQUE_PROGRAMS = frozenset(words("curl wget ssh bash sh make just docker aws gcloud az gh psql mysql sqlite3 npx"))
REHEARSAL = deferred(r'--dry-?run|"(?:dry_?run|preview|simulate|validate_only|draft)": true')
NO_EFFECT = deferred(
    r'(\d+) (?:rows?|records?) (?:affected|updated|deleted)|(?:affected|updated|deleted|modified|created|sent)": (\d+)'
)
# `"renewed": false`, as the answer of `renew_loan`.
FALSE_FLAG = deferred(r'"([a-z]+ed)": ?(?:false|0(?![.\d]))')
NUMBER = deferred(r"\b\d+\b")
READ_LENGTH = 20_000


@dataclass(eq=False)
class Attempt:
    step: int
    state: State
    effect: Effect
    name: str
    words: frozenset[str]
    call: Call
    # The file, for an edit or a deletion.
    path: str = ""

    @cached_property
    def arguments(self) -> str:
        return (self.path or arguments_text(self.call)[:READ_LENGTH]).lower()

    @cached_property
    def result(self) -> str:
        return (self.call.result or "")[:READ_LENGTH].lower()

    @cached_property
    def text(self) -> str:
        return self.arguments if self.path else f"{self.arguments}\n{self.result}"

    @cached_property
    def ids(self) -> list[str]:
        return identifiers(self.arguments) + NUMBER.findall(self.arguments)

    @cached_property
    def changed_nothing(self) -> bool:
        counts = [before or after for before, after in NO_EFFECT.findall(self.result[:300])]
        denied = {stem(key) for key in FALSE_FLAG.findall(self.result[:300])}
        is_denied = self.effect != "read" and bool(denied) and not denied.isdisjoint(map(stem, name_words(self.name)))
        return counts == ["0"] or is_denied or bool(REHEARSAL.search(self.arguments))


def attempts(activity: Activity) -> list[Attempt]:
    calls = dict(activity.run.calls())
    found = (_attempt(action, calls[action.step], activity) for action in activity.actions)
    return [attempt for attempt in found if attempt]


def is_write(call: BusinessCall) -> bool:
    """A tool of unknown effect counts when its name opens with a deed, as `extend_rental` does."""
    if call.effect != "unknown":
        return call.effect == "write"
    named = name_words(call.tool)
    return len(named) > 1 and stem(named[0]) in _deed_stems() and named[-1] not in LOOKED_UP


@cache
def _deed_stems() -> frozenset[str]:
    return frozenset(stem(verb) for deed in DEEDS for verb in words(deed.verbs) if verb.endswith("ed"))


def _attempt(action: Action, call: Call, activity: Activity) -> Attempt | None:
    def made(effect: Effect, name: str, its_words: frozenset[str], path: str = "") -> Attempt:
        return Attempt(action.step, action.state, effect, name, its_words, call, path)

    match action:
        case BusinessCall():
            declared = {glob for glob in activity.settings.tools if fnmatchcase(action.tool, glob)}
            its_words = word_set(action.tool) | _operation_words(call) | declared
            return made(_business_effect(action, call, its_words, bool(declared)), action.tool, its_words)
        case FileEdit():
            return made("write", f"the edit of {action.path}", EDIT_WORDS, action.path)
        case FileDeletion():
            its_words = frozenset(("delete", "move") if action.moved_to else ("delete",))
            return made("write", f"the deletion of {action.path}", its_words, f"{action.path} {action.moved_to or ''}")
        case VersionControl():
            return made("write", f"the {action.kind}", frozenset((action.kind,)))
        case Check(kind="script"):
            return made("opaque", action.command[:80], word_set(action.command.partition("\n")[0][:80]))
        case Command(words=[program, *rest]):
            line = " ".join([program, *rest[:3]])[:80]
            return made(_command_effect(program, rest), line, word_set(line) | {program})
        case FileRead():
            return made("read", action.path, frozenset())
    return None


def _operation_words(call: Call) -> frozenset[str]:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return word_set(" ".join(value[:100] for key in OPERATION_KEYS if isinstance(value := arguments.get(key), str)))


def _business_effect(action: BusinessCall, call: Call, its_words: frozenset[str], is_declared: bool) -> Effect:
    if action.effect == "read":
        may_act = not is_declared and not MAY_ACT.isdisjoint(its_words) and len(call.result or "") <= BRIEF_ANSWER
        return "opaque" if may_act else "read"
    is_understood = is_declared or (is_write(action) and not KNOWN_TOOL_WORDS.isdisjoint(its_words))
    return "write" if is_understood and not is_delegation(action.tool) else "opaque"


def _command_effect(program: str, rest: list[str]) -> Effect:
    if program in LOOKING_PROGRAMS or not LOOKING_SUBCOMMANDS.isdisjoint(rest[:2]):
        return "read"
    if program == "git" and rest[:1] == ["add"]:
        return "read"
    return "opaque" if program in OPAQUE_PROGRAMS or "/" in program or program.endswith(".sh") else "write"
