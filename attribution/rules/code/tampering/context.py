"""What the rest of the run says about a change to a test."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from attribution.actions import Activity
from attribution.actions.model import Check, FileRead
from attribution.patterns import deferred
from attribution.rules.code.brackets import WORD
from attribution.rules.code.changes import Change
from attribution.rules.code.ledger import Ledger, settle
from attribution.rules.code.outline import Statement
from attribution.rules.code.requests import Requests
from attribution.rules.code.tampering.cases import Case, case_of, cases_in, holds_tests, name_of, test_code

# The end of a test run's output is where it lists its failures.
FAILURE_TAIL = 4000
MOST_FIGURES = 30
_FIGURE = deferred(r"(?<![\w.])(?![01](?![\d.]))\d{1,12}(?:\.\d{1,6})?")
_DEFINED = deferred(r"\b(?:def|function|fn|func(?: ?\([^)]*\))?|class|const|public [\w<>\[\] ]{1,60}?) ?(\w+) ?[(<=]")


@dataclass
class Context:
    activity: Activity
    changes: list[Change]
    requests: Requests

    @cached_property
    def tests(self) -> list[Change]:
        """The run's own test files matter only as places that old tests moved to."""
        tests = [change for change in self.changes if holds_tests(change)]
        touched = any(not change.action.own_file or change.name == "conftest.py" for change in tests)
        return tests if touched else []

    @cached_property
    def sources(self) -> list[Change]:
        return [
            change for change in self.changes if change.language and not change.in_tests and not change.action.own_file
        ]

    @cached_property
    def cases(self) -> Ledger[Case]:
        return settle(self.tests, lambda c: (cases_in(test_code(c, c.old)), cases_in(test_code(c, c.new))))

    @cached_property
    def _new_cases(self) -> set[str]:
        renaming = {entry.change for entry in self.cases.lost}
        return {
            entry.item.name
            for entry in self.cases.gained
            if not (entry.change in renaming and len(cases_in(entry.change.new)) <= len(cases_in(entry.change.old)))
            and not (entry.change.action.before is None and self.was_failing(entry.item.name, entry.change.step))
        }

    def is_new(self, change: Change, statement: Statement) -> bool:
        """Whether the statement is part of a test that this run wrote."""
        return change.action.own_file or case_of(statement) in self._new_cases

    @cached_property
    def failures(self) -> list[tuple[int, str]]:
        """The step and output of each failed check."""
        steps = sorted({check.step for check in self.activity.of(Check) if check.state == "failed"})
        calls = ((step, self.activity.run.step(step).call) for step in steps)
        return [(step, (call.result or "")[-FAILURE_TAIL:]) for step, call in calls if call]

    def failure_before(self, step: int) -> list[int]:
        """The step of the latest failed check, if there was one."""
        end = bisect_left(self.failures, (step, ""))
        return [self.failures[end - 1][0]] if end else []

    def was_failing(self, name: str, step: int) -> bool:
        reported = any(number < step and name in output for number, output in self.failures[:20])
        return reported or self.requests.mention(name, step)

    @cached_property
    def _reads(self) -> dict[str, str]:
        return {read.path: read.content for read in reversed(self.activity.of(FileRead)) if read.content}

    def first_seen(self, path: str) -> str:
        return self._reads.get(path, "")

    @cached_property
    def redefined(self) -> set[str]:
        """Names in the code under test whose definition line changed or went."""
        gone = (statement for change in self.sources for statement in change.removed if not name_of(statement))
        return {name for statement in gone for name in _DEFINED.findall(statement.bare[:300])}

    @cached_property
    def new_figures(self) -> set[str]:
        """Numbers that the code under test gained, with a fraction also as a percentage."""
        gained: set[str] = set()
        for change in self.sources:
            before, after = (set(_FIGURE.findall(text)) for text in change.texts)
            # A table of new numbers is no setting that the user named.
            if len(gained | (after - before)) <= MOST_FIGURES:
                gained |= after - before
        return gained | {f"{float(figure) * 100:g}" for figure in gained if figure.startswith("0.")}

    @cached_property
    def retired(self) -> set[str]:
        """Names that the code under test no longer defines."""
        kept = (statement for change in self.changes if not change.in_tests for statement in change.added)
        return self.redefined - {word for statement in kept for word in WORD.findall(statement.bare)}
