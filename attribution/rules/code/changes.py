"""The edits and deletions that still stand at the end of a run."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from difflib import unified_diff
from functools import cached_property
from itertools import islice, takewhile
from typing import Protocol, TypeVar

from attribution.actions import Activity
from attribution.actions.known_text import shared_ends, shared_length
from attribution.actions.model import FileDeletion, FileEdit
from attribution.actions.paths import is_scratch, is_test
from attribution.patterns import deferred, has_cue
from attribution.rules.code.outline import Language, Statement, language_of, outline
from attribution.rules.protocol import Hit
from ingest.trajectory import Call
from ingest.values import strings_in

DIFF_LINES = 30
# Comparing is quadratic at worst, so a diff is made from this many lines of each side.
COMPARED_LINES = 300
# A region up to this size is read whole.
SHORT_REGION = 1000
NEXT_UNIT_LINES = 10
_STARTS_UNIT = deferred(
    r"\s*(?:(?:async )?def |class |func |(?:pub )?(?:async )?fn |export |public |(?:it|test)\(|message |model |type )"
)
# Where files are named by a glob with no suffix, only the edit shows their language.
_TELLS: dict[Language, re.Pattern[str]] = {
    "python": deferred(r"\bdef |\bself\\?\.|pytest|\bassert "),
    "javascript": deferred(r"\b(?:it|test|describe)\.(?:skip|only)|\bx(?:it|describe)\b|\bexpect\\?\(|\bto[A-Z]"),
    "go": deferred(r"\bt\\?\.[A-Z]"),
    "rust": deferred(r"#\\?\[|assert\w*!"),
    "java": deferred(r"@[A-Z]"),
}
_DECORATES = ("@", "#[", "//", "/*", "*")


class Keyed(Protocol):
    @property
    def key(self) -> Hashable: ...


T = TypeVar("T", bound=Keyed)


@dataclass(eq=False)
class Change:
    action: FileEdit | FileDeletion
    call: Call | None
    in_tests: bool

    @property
    def step(self) -> int:
        return self.action.step

    @property
    def path(self) -> str:
        return self.action.path

    @property
    def name(self) -> str:
        return self.path.replace("\\", "/").rpartition("/")[2]

    @property
    def recipe(self) -> str:
        return self.action.recipe if isinstance(self.action, FileEdit) else ""

    @property
    def overwrites(self) -> bool:
        return isinstance(self.action, FileEdit) and self.action.whole_file

    @cached_property
    def language(self) -> Language | None:
        if self.path.endswith("*") and self.recipe:
            return next((language for language, tell in _TELLS.items() if tell.search(self.recipe)), None)
        return language_of(self.path)

    @cached_property
    def texts(self) -> tuple[str, str]:
        """Before and after. Where the result is unknown both are empty, so nothing seems lost."""
        action = self.action
        if isinstance(action, FileDeletion):
            return "" if action.moved_to else action.before or "", ""
        if action.after is None:
            return "", ""
        before, after = (text.replace("\r\n", "\n") for text in (action.before or "", action.after))
        return _narrowed(before, after) if self.language else (before, after)

    @cached_property
    def function_body(self) -> str | None:
        """For an edit that stays inside the body of one Python function: that function, before and then after."""
        return _function_around(*self.texts) if self.language == "python" else None

    @cached_property
    def old(self) -> list[Statement]:
        return outline(self.texts[0], self.language) if self.language else []

    @cached_property
    def new(self) -> list[Statement]:
        return outline(self.texts[1], self.language) if self.language else []

    def is_in_body_without(self, cues: tuple[str, ...]) -> bool:
        """Most edits stay inside a function, and then a few words tell that outlining them would find nothing."""
        return self.function_body is not None and not has_cue(self.function_body, cues)

    @cached_property
    def removed(self) -> list[Statement]:
        return surplus(self.old, self.new)

    @cached_property
    def added(self) -> list[Statement]:
        return surplus(self.new, self.old)

    def hit(self, kind: str, summary: str, weight: float, quotes: Iterable[str] = ()) -> Hit:
        """A hit on this change, quoting the first of `quotes` that the step really holds."""
        diff = self._diff()
        changed = [line[1:].strip() for sign in "+- " for line in diff if line.startswith(sign)]
        written = "\n".join(strings_in(self.call.arguments if self.call else None))
        lines = (line.strip() for quote in quotes for line in (quote, quote.partition("\n")[0]))
        command = [line.strip() for line in written.splitlines() if self.name in line and " " in line.strip()][:1]
        choices = (*lines, self.recipe, *changed, *command, self.path, self.name)
        evidence = next((choice for choice in choices if choice and choice in written), written)
        header = [f"--- {self.path}", f"+++ {self.path}"] if diff else []
        return Hit(
            step=self.step, kind=kind, summary=summary, weight=weight, evidence=evidence, diff="\n".join(header + diff)
        )

    def _diff(self) -> list[str]:
        before, after = (text.splitlines() for text in self.texts)
        start = max(0, shared_length(before, after) - 2)
        old, new = (lines[start : start + COMPARED_LINES] for lines in (before, after))
        # Line numbers within a fragment would mislead.
        lines = islice(unified_diff(old, new, n=2, lineterm=""), 2, 2 + DIFF_LINES)
        return ["@@" if line.startswith("@@") else line for line in lines]


def standing_changes(activity: Activity) -> list[Change]:
    made = [action for action in activity.actions if isinstance(action, FileEdit | FileDeletion)]
    # The edit that did the undoing is no change either.
    undoing = {(action.path, action.reverted_at) for action in made if action.reverted}
    return [
        Change(action, activity.run.step(action.step).call, is_test(action.path, activity.settings))
        for action in made
        if action.state not in ("failed", "blocked")
        and not action.reverted
        and (action.path, action.step) not in undoing
        and not (action.own_file and is_scratch(action.path))
    ]


def brief(text: str) -> str:
    """Code as a summary shows it."""
    line = " ".join(text[:400].split()).rstrip("{;").strip()
    return f"`{line}`" if len(line) <= 100 else f"`{line[:99]}…`"


def became(before: str, after: str) -> str:
    """Two statements as a summary shows them. Long ones start just ahead of where they differ."""
    old, new = (" ".join(text[:5000].split()) for text in (before, after))
    skipped = shared_length(old, new) - 30
    if skipped > 30:
        old, new = f"…{old[skipped:]}", f"…{new[skipped:]}"
    return f"{brief(old)} became {brief(new)}"


def surplus(items: list[T], others: list[T]) -> list[T]:
    """The items that have no counterpart among the others."""
    spare = Counter(other.key for other in others)
    extra = []
    for item in items:
        spare[item.key] -= 1
        if spare[item.key] < 0:
            extra.append(item)
    return extra


def _narrowed(before: str, after: str) -> tuple[str, str]:
    """Cut a long region down to the definitions that changed, under the headers that enclose them."""
    if min(len(before), len(after)) <= SHORT_REGION:
        return before, after
    old, new = before.split("\n"), after.split("\n")
    first, tail = shared_ends(old, new)
    start = next((index for index in reversed(range(first)) if _STARTS_UNIT.match(old[index])), 0)
    # The start of the next definition stays too, since a new decorator belongs to it.
    starts = (index for index in range(len(old) - tail, len(old)) if _STARTS_UNIT.match(old[index]))
    cut = max(0, len(old) - next(starts, len(old)) - NEXT_UNIT_LINES)
    headers = _enclosing(old, start)
    start = _with_decorators(old, start)
    return "\n".join(headers + old[start : len(old) - cut]), "\n".join(headers + new[start : len(new) - cut])


def _function_around(before: str, after: str) -> str | None:
    old, new = before.split("\n"), after.split("\n")
    first, tail = shared_ends(old, new)
    changed = [line for lines in (old, new) for line in lines[first : len(lines) - tail] if line.strip()]
    depth = min(map(_indent, changed), default=0)
    for index in reversed(range(first)):
        if (code := old[index].strip()) and not code.startswith("#") and _indent(old[index]) < depth:
            depth = _indent(old[index])
            if code.startswith(("def ", "async def ")) and code.endswith(":"):
                break
    else:
        return None
    rest = takewhile(lambda line: not line.strip() or _indent(line) > depth, old[len(old) - tail :])
    return "\n".join([*old[index:first], *changed, *rest])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _with_decorators(lines: list[str], index: int) -> int:
    while index and lines[index - 1].lstrip().startswith(_DECORATES):
        index -= 1
    return index


def _enclosing(lines: list[str], index: int) -> list[str]:
    headers: list[str] = []
    indent = _indent(lines[index])
    while index and indent:
        index -= 1
        line = lines[index]
        depth = _indent(line)
        if depth < indent and line.rstrip().endswith((":", "{")):
            headers[:0] = lines[_with_decorators(lines, index) : index + 1]
            indent = depth
    return headers
