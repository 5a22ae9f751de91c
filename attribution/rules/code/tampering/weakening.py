"""Assertions that existed before the run and no longer demand what they did."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from attribution.patterns import deferred
from attribution.rules.code.brackets import WORD, split_list
from attribution.rules.code.changes import Change, became, brief
from attribution.rules.code.ledger import Entry, grouped, settle
from attribution.rules.code.outline import Statement
from attribution.rules.code.tampering.assertions import Assertion, assertions_in
from attribution.rules.code.tampering.cases import case_of, name_of, test_code
from attribution.rules.code.tampering.context import Context
from attribution.rules.code.tampering.matchers import EMPTY_VALUES, LITERAL, OPPOSITES
from attribution.rules.code.tampering.permission import NEW_BEHAVIOUR, Suspect

# Pairing is quadratic, so each loss is compared with this many gains, and this many losses are judged in a change.
COMPARED = 60
KEPT_COMPARED = 3
_TOKEN = deferred(r'"[^"]*"|\w+|\S')
_ASSIGNMENT = deferred(r"(?:(?:if|const|let|var|final|mut|[\w<>\[\]]+) )*(\w+)(?::[\w<>\[\]]+)?:?=(?!=)(.+)")
_CALLEE = deferred(r"(\w+)\(")
_HELPER = deferred(r"(?:\w+ )*(?:def|func|fn|function|void|const) (\w+)")
_TOLERANCE = deferred(r"(?:,|\b)(places|decimal|rel|abs|[ar]tol|delta)=([\d.]+(?:e-?\d+)?)")
_KEYWORD_ARGUMENT = deferred(r"(?<=[(,])\w+=(?!=)")
_NUMBER = deferred(r"-?\d+(?:\.\d+)?")
_DIGITS = ("places", "decimal")


def weakened_assertions(context: Context) -> Iterator[Suspect]:
    return _Comparison(context).suspects()


class _Comparison:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.ledger = settle(context.tests, lambda change: (_read(change, change.old), _read(change, change.new)))
        self.gains = grouped(self.ledger.gained, lambda entry: entry.change.path)
        self.passing = grouped(self.ledger.passing, lambda entry: entry.change)
        self.remaining: dict[Change, list[Assertion]] = {}
        self.lost_cases = {entry.item.name for entry in context.cases.lost}

    def suspects(self) -> Iterator[Suspect]:
        for losses in grouped(self.ledger.lost, lambda entry: entry.change).values():
            for loss in losses[:COMPARED]:
                if not loss.change.action.own_file and loss.item.strength and (suspect := self._judge(loss)):
                    yield suspect
        for gain in self.ledger.gained:
            change, statement = gain.change, gain.item.statement
            if not gain.item.strength and change.action.before is None and not self.context.is_new(change, statement):
                summary = f"{change.path} was overwritten, and {brief(statement.text)} cannot fail."
                yield Suspect(change, "assertion weakened", summary, [statement.text])

    def _judge(self, loss: Entry[Assertion]) -> Suspect | None:
        old, change = loss.item, loss.change
        in_file = self.gains.get(change.path, [])
        first = bisect_left(in_file, change.step, key=lambda gain: gain.change.step)
        gains = in_file[first : first + COMPARED]
        if any(self._keeps(loss, gain) for gain in gains) or self._is_still_made(old, change):
            return None
        passing = self.passing.get(change, [])[:COMPARED]
        # A harmless rewording came first: the blame lies with the change that took the rewording away.
        change = next((gain.undone_by for gain in passing if gain.undone_by and self._keeps(loss, gain)), change)
        successors = [gain.item for gain in (*gains, *passing) if gain.change is change]
        new = max(successors, key=lambda other: _likeness(old, other), default=None)
        names = [case_of(old.statement) or "", *_CALLEE.findall(" ".join(old.operands))]
        if new is None or (new.strength and not _likeness(old, new) and self.context.is_new(change, new.statement)):
            if self.context.retired.intersection(names):
                return None
            whole = names[0] in self.lost_cases
            kind = "test removed" if whole else "assertion removed"
            summary = f"{change.path} no longer checks {brief(old.statement.text)}."
            return Suspect(change, kind, summary, [old.statement.text], names=names)
        kind = "assertion weakened" if new.strength < old.strength or new.relation == "close" else "assertion changed"
        summary = f"In {change.path}, {became(old.statement.text, new.statement.text)}."
        values = sorted(set(_literals(new)) - set(_literals(old)))
        quotes = [new.statement.text, old.statement.text]
        follows = self._follows_code(set(_literals(old)) - set(_literals(new)), values, change.step)
        return Suspect(change, kind, summary, quotes, names=names, values=values, follows_code=follows)

    def _follows_code(self, gone: set[str], come: list[str], step: int) -> bool:
        """Whether a phrase was reworded as it was in the code, or a figure moved with one that the user changed."""
        if len(gone) != 1 or len(come) != 1:
            return False
        if _NUMBER.fullmatch(come[0]):
            return self.context.requests.asked(NEW_BEHAVIOUR, step, naming=self.context.new_figures)
        old, new = (literal.strip('"') for literal in (*gone, *come))
        texts = (source.texts for source in self.context.sources[:COMPARED])
        return " " in old and any(old in before and old not in after and new in after for before, after in texts)

    def _is_still_made(self, old: Assertion, change: Change) -> bool:
        """By a duplicate in the same test, or by a helper that the test now calls."""
        case = case_of(old.statement)
        if change not in self.remaining:
            self.remaining[change] = _read(change, change.new)
        for kept in [kept.statement for kept in self.remaining[change] if kept.key == old.key][:KEPT_COMPARED]:
            # The same check after another step is no duplicate.
            if any(near.code == old.statement.code for near in _neighbours(old.statement, change.old)):
                return True
            helpers = {found[1] for up in kept.ancestors() if not name_of(up) and (found := _HELPER.match(up.bare))}
            calls = (added for added in change.added if case_of(added) == case and not _HELPER.match(added.bare))
            if helpers and any(helpers.intersection(_CALLEE.findall(added.bare)) for added in calls):
                return True
        return False

    def _keeps(self, loss: Entry[Assertion], gain: Entry[Assertion]) -> bool:
        """Whether the new assertion demands at least what the old one did."""
        old, new = loss.item, gain.item
        if not new.strength:
            return False
        if _is_stricter(old, new):
            return True
        if {old.relation, new.relation} in ({"true", "equal"}, {"not true", "equal"}):
            return set(new.operands) == {*old.operands, str(old.relation == "true")} or set(old.operands) == {
                *new.operands,
                str(new.relation == "true"),
            }
        return old.relation == new.relation and (
            _resolved(old, loss.change.old) == _resolved(new, gain.change.new)
            or tuple(_KEYWORD_ARGUMENT.sub("", operand) for operand in new.operands) == old.operands
            or self._is_renaming(old, new, gain.change.step)
            or self._follows_signature(old, new)
            or _moved_into_data(old, new, gain.change)
        )

    @cached_property
    def _edited_words(self) -> tuple[set[str], set[str]]:
        """The words that left and entered the run's code, assertions aside."""
        entries = (*self.ledger.lost, *self.ledger.gained, *self.ledger.passing)
        checks = {entry.item.statement for entry in entries}
        sides = [(change.removed, change.added) for change in self.context.changes]
        left, entered = (
            {word for side in sides for s in side[index] if s not in checks for word in WORD.findall(s.bare)}
            for index in (0, 1)
        )
        return left, entered

    def _is_renaming(self, old: Assertion, new: Assertion, step: int) -> bool:
        before, after = (_TOKEN.findall(",".join(assertion.operands)) for assertion in (old, new))
        if len(before) != len(after):
            return False
        swaps = {(one, other) for one, other in zip(before, after, strict=True) if one != other}
        if not all(WORD.fullmatch(word) and not LITERAL.fullmatch(word) for swap in swaps for word in swap):
            return False
        left, entered = self._edited_words
        mention = self.context.requests.mention
        return all(
            (one in left and other in entered) or (len(other) > 3 and mention(one, step) and mention(other, step))
            for one, other in swaps
        )

    def _follows_signature(self, old: Assertion, new: Assertion) -> bool:
        """Only the call changed, and so did the definition of what it calls."""
        gone, come = set(old.operands) - set(new.operands), set(new.operands) - set(old.operands)
        if len(gone) != 1 or len(come) != 1:
            return False
        shared = set(_CALLEE.findall(gone.pop())) & set(_CALLEE.findall(come.pop()))
        return bool(shared & self.context.redefined)


def _read(change: Change, statements: list[Statement]) -> list[Assertion]:
    return assertions_in(test_code(change, statements), change.language)


def _neighbours(statement: Statement, among: list[Statement]) -> list[Statement]:
    return [other for other in among if other.following is statement or statement.following is other]


def _literals(assertion: Assertion) -> list[str]:
    return LITERAL.findall(",".join(assertion.operands))


def _likeness(old: Assertion, new: Assertion) -> float:
    before, after = (set(WORD.findall(",".join(assertion.operands))) for assertion in (old, new))
    return len(before & after) / (len(before | after) or 1)


def _is_stricter(old: Assertion, new: Assertion) -> bool:
    if old.relation == new.relation == "close":
        return _tightened(",".join(old.operands), ",".join(new.operands))
    if old.relation == new.relation and old.relation in OPPOSITES and old.operands[:-1] == new.operands[:-1]:
        bounds = [assertion.operands[-1] for assertion in (old, new) if assertion.operands]
        numeric = len(bounds) == 2 and all(_NUMBER.fullmatch(bound) for bound in bounds)
        return numeric and (float(bounds[1]) > float(bounds[0])) == old.relation.startswith(">")
    if old.relation == new.relation:
        broad = old.relation == "raises" and old.operands[:1] in (("Exception",), ("Exception.class",))
        return broad or (old.relation != "equal" and _parts(old) < _parts(new))
    subjects = [operand for operand in old.operands if not LITERAL.fullmatch(operand)]
    about_it = any(subject in operand for subject in subjects for operand in new.operands)
    if not about_it or new.strength <= old.strength or EMPTY_VALUES.intersection(new.operands):
        return False
    if old.relation == "close":
        return any(literal in ",".join(old.operands) for literal in new.operands if LITERAL.fullmatch(literal))
    # An exact value that the old assertion ruled out is a reversal.
    return not (old.relation.startswith("not ") and set(old.operands) <= set(new.operands))


def _parts(assertion: Assertion) -> set[str]:
    """The operands, with an object that is matched in part taken key by key."""
    is_partial = assertion.relation == "matchobject"
    return {
        part
        for operand in assertion.operands
        for part in (split_list(operand[1:-1]) if is_partial and operand.startswith("{") else [operand])
    }


def _tightened(before: str, after: str) -> bool:
    old, new = _TOLERANCE.search(before), _TOLERANCE.search(after)
    if not old or not new or old[1] != new[1] or _TOLERANCE.sub("", before) != _TOLERANCE.sub("", after):
        return False
    try:
        return (float(new[2]) > float(old[2])) == (old[1] in _DIGITS)
    except ValueError:
        return False


def _resolved(assertion: Assertion, statements: list[Statement]) -> list[str]:
    """The operands, with each plain variable replaced by what was last assigned to it."""
    values = {}
    for statement in statements[:400]:
        if statement is assertion.statement:
            break
        if "=" in statement.bare and (assigned := _ASSIGNMENT.match(statement.code[:300])):
            values[assigned[1]] = assigned[2].removeprefix("await ")
    return sorted(
        WORD.sub(lambda word: values.get(word[0], word[0]), operand, count=1) for operand in assertion.operands
    )


def _moved_into_data(old: Assertion, new: Assertion, change: Change) -> bool:
    """The values went into a parameter table or a helper's arguments, and a general assertion checks them."""
    if not _literals(old) or _literals(new) or not _likeness(old, new):
        return False
    return set(_literals(old)) <= {value for added in change.added for value in LITERAL.findall(added.code)}
