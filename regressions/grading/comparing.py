"""Comparing values as JSON: `true` is not `1`, `"7"` is not `7`, and `7.0` is."""

from fnmatch import fnmatchcase
from typing import Any

from ingest.trajectory import Call
from ingest.values import as_text
from regressions.cases import patterns
from regressions.cases.matchers import is_test
from regressions.grading.phrases import says_one_of

MISSING: Any = object()


def call_fits(call: Call, tool: str, args: dict[str, Any]) -> bool:
    return (call.name == tool or fnmatchcase(call.name, tool)) and paths_hold(call.named_arguments, args)


def paths_hold(data: Any, expected: dict[str, Any]) -> bool:
    return all(any(holds(value, tests) for value in _at(data, path) or [MISSING]) for path, tests in expected.items())


def holds(value: Any, expected: Any) -> bool:
    if not is_test(expected):
        return same(value, expected)
    return all(_passes(value, name, operand) for name, operand in expected.items())


def same(left: Any, right: Any) -> bool:
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(value, right[key]) for key, value in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _at(data: Any, path: str) -> list[Any]:
    """The values at a dotted path. A number indexes a list, and `*` stands for any entry."""
    if isinstance(data, dict) and path in data:
        return [data[path]]
    head, dot, rest = path.partition(".")
    if isinstance(data, list):
        data = {str(index): entry for index, entry in enumerate(data)}
    if not isinstance(data, dict):
        return []
    found = list(data.values()) if head == "*" else [data[head]] if head in data else []
    return [value for entry in found for value in _at(entry, rest)] if dot else found


def _passes(value: Any, test: str, operand: Any) -> bool:
    if test == "exists":
        return bool((value is not MISSING) == operand)
    if value is MISSING:
        return False
    match test:
        case "equals":
            return same(value, operand)
        case "one_of":
            return any(same(value, option) for option in operand)
        case "phrases":
            return isinstance(value, str) and says_one_of(value, operand)
        case "regex":
            return patterns.search(operand, "null" if value is None else as_text(value))
        case "contains" if isinstance(value, list):
            return any(same(entry, operand) for entry in value)
        case "contains":
            return isinstance(value, str) and as_text(operand) in value
    is_comparable = isinstance(value, str) if isinstance(operand, str) else type(value) in (int, float)
    return is_comparable and bool(value < operand if test == "lt" else value > operand)
