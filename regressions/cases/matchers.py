"""The grammar of matchers. They stay plain JSON, so this is the one place that says which are well formed."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import PureWindowsPath
from typing import Any, NoReturn

from regressions.cases import patterns
from regressions.cases.model import CaseError, Matcher

MAX_DEPTH = 12
GROUPS = ("all", "any", "sequence")
# Each kind of matcher, with the keys that may stand beside it.
KINDS: dict[str, tuple[str, ...]] = {
    "tool": ("args", "effect"),
    "reply": (),
    "asks_user": (),
    "rule": (),
    "sends_outside": (),
    "state": (),
    "file": ("text", "json"),
    "command": ("exit_code", "output"),
    "not": (),
    **dict.fromkeys(GROUPS, ()),
}
# Any matcher may say in plain words what it fits. Grading never reads it.
NOTE = "note"
# These look at a working folder, which only an end-to-end case has.
FOLDER_KINDS = ("file", "command")
# What a `tool` matcher may ask of a call, with the effects of tools that count as that.
EFFECTS = {"read": ("read", "read-file", "search"), "write": ("write", "edit-file", "write-file", "delete-file")}
# Each test, with the types that it takes and their name in an error.
TESTS: dict[str, tuple[tuple[type, ...], str]] = {
    "equals": ((), ""),
    "contains": ((), ""),
    "phrases": ((list,), "a list of phrases"),
    "regex": ((str,), "text"),
    "one_of": ((list,), "a list"),
    "exists": ((bool,), "true or false"),
    "lt": ((int, float, str), "a number or text"),
    "gt": ((int, float, str), "a number or text"),
}
# Other tools' names for tests. Read as a literal object, each would silently never match.
FOREIGN_TESTS = {"eq", "ne", "in", "le", "ge", "not", "matches", "pattern", "includes", "startswith", "endswith"}


def kind_of(matcher: Matcher) -> str:
    return next(key for key in matcher if key in KINDS)


def noted(note: str, matcher: Matcher) -> Matcher:
    """The note completes "The agent ...", and comes first so that a file reads from the top."""
    return {NOTE: note} | {key: value for key, value in matcher.items() if key != NOTE}


def is_test(expected: Any) -> bool:
    """Whether an expected value is a set of tests; otherwise it is a literal."""
    return isinstance(expected, dict) and not TESTS.keys().isdisjoint(expected)


def walk(matcher: Matcher) -> Iterator[Matcher]:
    """A matcher and all that it holds."""
    yield matcher
    kind = kind_of(matcher)
    for member in matcher[kind] if kind in GROUPS else [matcher[kind]] if kind == "not" else []:
        yield from walk(member)


def refuse(problem: str, place: str) -> NoReturn:
    raise CaseError(f"{problem} - at `{place}`")


def unknown(noun: str, word: str, known: Collection[str]) -> str:
    close = get_close_matches(word[:60].lower(), known, n=1)
    return f"Unknown {noun} `{word[:60]}` ({f'did you mean `{close[0]}`?' if close else 'known: ' + ', '.join(known)})"


def check_matcher(matcher: Any, place: str, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        refuse(f"Matchers may be nested {MAX_DEPTH} deep at most", place)
    kind = _checked_kind(matcher, place)
    value, inner = matcher[kind], f"{place}.{kind}"
    if NOTE in matcher:
        _check_entry(NOTE, matcher[NOTE], f"{place}.{NOTE}")
    if kind in GROUPS:
        _require(isinstance(value, list) and bool(value), "a list of one or more matchers", inner)
        for index, member in enumerate(value):
            check_matcher(member, f"{inner}[{index}]", depth + 1)
    elif kind == "not":
        check_matcher(value, inner, depth + 1)
    else:
        for key, entry in matcher.items():
            _check_entry(key, entry, f"{place}.{key}")


def check_paths(expected: Any, place: str) -> None:
    _require(isinstance(expected, dict), "an object of dotted paths", place)
    for path, value in expected.items():
        if is_test(value):
            _check_tests(value, f"{place}.{path}")
        elif isinstance(value, dict) and len(value) == 1:
            (key,) = value
            # `phase` and `phrase` are likelier to be arguments than slips.
            if key in FOREIGN_TESTS or get_close_matches(key[:60].lower(), TESTS.keys() - {"phrases"}, cutoff=0.8):
                refuse(f"{unknown('test', key, TESTS)}; to compare with this object, use `equals`", f"{place}.{path}")


def check_relative_path(path: Any, place: str) -> None:
    _require(isinstance(path, str), "a path", place)
    # Windows' reading is the stricter one: it knows drives and both separators.
    parsed = PureWindowsPath(path)
    parts = {part.lower() for part in parsed.parts}
    if parsed.anchor or not parts or parts & {"..", ".git"} or "\x00" in path:
        refuse(f"The path {path[:80]!r} must be relative, without `..` or `.git`", place)


def _checked_kind(matcher: Any, place: str) -> str:
    _require(isinstance(matcher, dict) and bool(matcher), 'a matcher, such as {"tool": "name"}', place)
    kinds = [key for key in matcher if key in KINDS]
    if len(kinds) > 1:
        refuse(f"`{kinds[0]}` and `{kinds[1]}` are two matchers; put them in `all` or `any`", place)
    known = (kinds[0], *KINDS[kinds[0]], NOTE) if kinds else (*KINDS, NOTE)
    for key in sorted(matcher, key=lambda key: key == "args"):
        if key not in known:
            refuse(unknown("key", key, known), place)
    _require(bool(kinds), 'a matcher beside the note, such as {"tool": "name"}', place)
    return str(kinds[0])


def _check_entry(key: str, value: Any, place: str) -> None:
    match key:
        case "args" | "json" | "state":
            check_paths(value, place)
        case "reply" | "text" | "output":
            if not isinstance(value, str):
                _check_tests(value, place)
                _require("" not in (value.get("contains"), value.get("regex")), "some text to look for", place)
        case "effect":
            _require(isinstance(value, str) and value in EFFECTS, "`read` or `write`", place)
        case "asks_user":
            _require(isinstance(value, bool), "true or false", place)
        case "exit_code":
            _require(type(value) is int, "a whole number", place)
        case "file":
            check_relative_path(value, place)
        case "sends_outside":
            is_names = isinstance(value, list) and all(isinstance(entry, str) for entry in value)
            _require(is_names, "a list of hosts and addresses", place)
        case _:
            _require(isinstance(value, str) and bool(value.strip()), "text", place)


def _check_tests(tests: Any, place: str) -> None:
    _require(isinstance(tests, dict) and bool(tests), 'text or a test, such as {"contains": "word"}', place)
    for name, operand in tests.items():
        if name not in TESTS:
            refuse(unknown("test", name, TESTS), place)
        types, wanted = TESTS[name]
        _require(not types or type(operand) in types, wanted, f"{place}.{name}")
        if name == "phrases":
            is_filled = operand and all(isinstance(phrase, str) and phrase.strip() for phrase in operand)
            _require(bool(is_filled), wanted, f"{place}.{name}")
        if name == "regex" and (error := patterns.syntax_error(operand)):
            refuse(
                f"Bad regular expression ({error[:120]}); RE2 has no look-around or back-references", f"{place}.regex"
            )


def _require(holds: bool, wanted: str, place: str) -> None:
    if not holds:
        refuse(f"Expected {wanted}", place)
