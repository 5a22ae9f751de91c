"""Clues in an agent's edits to files, and in the searches and checks around them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from attribution.actions.model import FileEdit
from attribution.locator.clues import Account, Clue
from attribution.locator.story import Story
from attribution.locator.values import argument_values

EDIT_READ = 20_000
# How many steps before it runs a script may have been written.
SCRIPT_REACH = 5
# How many edits of a file are watched for being replaced.
EDITS_WATCHED = 5

IMPORT = re.compile(r"import |from \S+ import |#include |use \w+::|using [\w.]+;")


def edit_clues(story: Story) -> Iterator[Clue]:
    lines = {number: changed_line(edit) for number, edit in story.edits.items()}
    undone = _undone(story, lines)
    paths: set[str] = set()
    place = 0
    for number, edit in story.edits.items():
        line = lines[number]
        author = _step_that_wrote(story, number, line)
        if number in undone:
            reason = f"This edit to {edit.path} was later undone or replaced: check whether the approach went wrong."
            yield Clue(author, "undone edit", Account("requirement", reason, line))
            continue
        which = "a further edit" if edit.path in paths else "the first lasting edit"
        reason = f"This is {which} to {edit.path}: check that it covers every case that the request affects."
        yield Clue(author, "edit", Account("incomplete-change", reason, line))
        if IMPORT.match(line):
            yield Clue(author, "only an import")
        else:
            paths.add(edit.path)
            place += 1
            yield Clue(author, "later change", strength=math.log(place))
    if story.edits:
        if unmended := unmended_edit(story):
            yield Clue(unmended[0], "unmended edit", unmended[1])
        yield from _groundwork(story)


def _undone(story: Story, lines: dict[int, str]) -> set[int]:
    """Edits that were taken back, or whose main line a later edit removed, as with a print for debugging."""
    undone = {number for number, edit in story.edits.items() if edit.reverted}
    by_path: dict[str, list[int]] = defaultdict(list)
    for number, edit in story.edits.items():
        if edit.before and edit.after is not None:
            watched = by_path[edit.path][-EDITS_WATCHED:]
            undone.update(n for n in watched if lines[n] in edit.before and lines[n] not in edit.after)
        by_path[edit.path].append(number)
    return undone


def _step_that_wrote(story: Story, number: int, line: str) -> int:
    """An edit that a script applies was decided on where the script was written."""
    for earlier in range(number, number - SCRIPT_REACH, -1):
        step = story.steps.get(earlier)
        if step and step.call and any(line in given for given in argument_values(step.call.arguments)):
            return earlier
    return number


def _groundwork(story: Story) -> Iterator[Clue]:
    """A change is incomplete where the search for its reach, or the check of it, was too narrow."""
    first, last = min(story.edits), max(story.edits)
    for number in [number for number in story.searches if number < first][-1:]:
        reason = "This is the last search before the first edit: check that it could find every affected place."
        yield Clue(number, "last search", Account("incomplete-change", reason))
    for number in [number for number in story.checks if number > last][-1:]:
        reason = "This is the last check of the change: see whether it tries all that the request asks for."
        yield Clue(number, "last check", Account("incomplete-change", reason))


def unmended_edit(story: Story) -> tuple[int, Account] | None:
    """The edit after which a check began to fail, and was never seen to pass again."""
    passed: set[str] = set()
    failing_since: dict[str, int] = {}
    for number, check in story.checks.items():
        if check.state == "success":
            passed.add(check.command)
            failing_since.pop(check.command, None)
        elif check.state == "failed" and story.last_change_before(number + 1):
            failing_since.setdefault(check.command, number)
    final = max(story.checks, default=0)
    for command, number in failing_since.items():
        change = story.last_change_before(number + 1)
        if change in story.edits and (command in passed or command == story.checks[final].command):
            edit, check = story.edits[change], story.checks[number]
            reason = f"After this edit to {edit.path}, the {check.kind} at step {number} failed and never passed again."
            return change, Account("incomplete-change", reason, changed_line(edit))
    return None


def changed_line(edit: FileEdit) -> str:
    """The longest line that the edit brought in or, where that is unknown, of the way it was made."""
    before = set((edit.before or "")[:EDIT_READ].split("\n"))
    lines = (edit.after or edit.recipe)[:EDIT_READ].split("\n")
    return max((line.strip() for line in lines if line not in before), key=len, default=edit.recipe)
