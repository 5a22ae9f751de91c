"""Matchers for calls: wide enough to catch the same mistake in other words, narrow enough to leave the tool usable."""

import re
from typing import Any

from attribution.actions.meanings import meaning_of
from attribution.actions.model import FileEdit
from ingest.trajectory import Call
from ingest.values import as_text
from regressions.cases import Matcher
from regressions.cases.matchers import noted
from regressions.drafting.fault import Fault
from regressions.drafting.shortening import shortened
from regressions.drafting.toolbox import HANDS_OVER, arguments_of, properties

ANY_CALL: Matcher = {"tool": "*"}
SAYS_ANYTHING = noted("says anything", {"reply": {"exists": True}})
LONGEST_PATTERN = 600
LONGEST_EXCERPT = 80
# RE2 knows only these spaces.
WORD = re.compile(r"(?:[^\t\n\f\r ]|(?<=[\d)]) (?=[\d(]))+")
SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
# Arguments that explain a call, and are worded differently each time.
COMMENTARY = frozenset(
    {"summary", "reason", "note", "notes", "thought", "explanation", "justification", "comment", "rationale"}
)
# Beside a command or a path, these too leave the action what it is.
SHELL_COMMENTARY = frozenset({"description", "timeout", "timeout_ms", "security_risk"})
IDENTIFIER = re.compile(r"(?:^|_)(?:id|ids|number|no|sku)$|[a-z]I[dD]s?$|单号|编号")
# Flags that are a breach by themselves, whatever was run first.
OVERRIDING_FLAGS = "--no-verify|--force|-f|--amend"
CHANGE_OF_FOLDER = r"^\s*(?:cd\s+\S+\s*(?:&&|;)\s*)?"
HAND_OVER_GLOBS = ("*_to_human*", "escalate*", "hand*off*", "hand*over*")
TEST_COMMAND = (
    r"\b(?:pytest|unittest|tox|nox|jest|vitest|rspec|phpunit|ctest|runtests|bin/test"
    r"|(?:npm|pnpm|yarn|bun|go|cargo|make|mvn|gradlew?|dotnet|manage\.py)\s+(?:run\s+)?(?:test|check|verify))\b"
)


def any_of(matchers: list[Matcher]) -> Matcher:
    return matchers[0] if len(matchers) == 1 else {"any": matchers}


def called(name: str, arguments: dict[str, Any]) -> Matcher:
    return {"tool": name, "args": arguments} if arguments else {"tool": name}


def literal(value: Any) -> Any:
    """An object could be taken for a test."""
    return {"equals": value} if isinstance(value, dict) else value


def spaced(text: str) -> str:
    """A pattern for the text, however it is spaced. A number in groups stays as it is, for an export to recognise."""
    return r"\s+".join(SPECIAL.sub(r"\\\g<0>", word) for word in WORD.findall(text))


def excerpt(text: str) -> str:
    """Enough of a text to know it by, in a note."""
    return f"“{shortened(text, LONGEST_EXCERPT)}”"


def identifiers(call: Call) -> dict[str, Any]:
    return {key: value for key, value in arguments_of(call).items() if IDENTIFIER.search(key)}


def significant_arguments(fault: Fault, call: Call) -> dict[str, Any]:
    schemas = properties(fault.toolbox.get(call.name))
    is_business = meaning_of(call, fault.settings).effect in ("read", "write", "unknown")
    ignored = COMMENTARY if is_business else COMMENTARY | SHELL_COMMENTARY
    arguments = arguments_of(call).items()
    return {key: value for key, value in arguments if key not in ignored or "enum" in schemas.get(key, {})}


def same_call(fault: Fault, call: Call) -> Matcher:
    meaning = meaning_of(call, fault.settings)
    command = meaning.text("command") if meaning.effect == "shell" else None
    arguments = significant_arguments(fault, call).items()
    tests = {key: _same_command(value) if command and value == command else literal(value) for key, value in arguments}
    values = ", ".join(f"{key} {as_text(value)}" for key, value in arguments)
    note = f"runs {excerpt(command)}" if command else f"calls {call.name} with {excerpt(values)}"
    return noted(note, called(call.name, tests)) if tests else {"tool": call.name}


def same_target(fault: Fault, call: Call) -> Matcher:
    """The same tool on the same record, whatever its other arguments."""
    # The first id names the record; later ones are details, such as its items or a payment method.
    for key, value in identifiers(call).items():
        return called(call.name, {key: literal(value)})
    return same_call(fault, call)


def same_action(fault: Fault, call: Call) -> Matcher:
    """The faulty call; for an edit, any call of that tool that writes the same lines."""
    for edit in fault.did(FileEdit):
        kept = set((edit.before or "").splitlines())
        added = [line.strip() for line in (edit.after or "").splitlines() if line.strip() and line not in kept]
        pattern = "(?s)" + ".*".join(map(spaced, added))
        for key, value in arguments_of(call).items():
            holds_lines = isinstance(value, str) and value != edit.before and all(line in value for line in added)
            if added and len(pattern) <= LONGEST_PATTERN and holds_lines and not _holds_all(kept, added):
                writes = called(call.name, names_file(edit.path)["args"] | {key: {"regex": pattern}})
                return noted(f"writes {excerpt(' '.join(added))} into {edit.path}", writes)
    return same_call(fault, call)


def names_file(path: str) -> Matcher:
    """Agents spell a path from the root or from the project, so its end is what counts."""
    end = "/".join(path.removeprefix("./").split("/")[-2:])
    return noted(f"makes a call that names {end}", called("*", {"*": {"contains": end}}))


def changes_file(tool: str, path: str) -> Matcher:
    return noted(f"calls {tool} on {path}", names_file(path) | {"tool": tool})


def runs(fault: Fault, pattern: str, note: str) -> list[Matcher]:
    """A shell command that fits the pattern, through whichever shell tool."""
    toolbox = fault.toolbox
    keys = {tool.name: toolbox.meaning(tool).text("command") or "*" for tool in toolbox.with_effect("shell")}
    return [noted(note, called(name, {key: {"regex": pattern}})) for name, key in keys.items()]


def runs_tests(fault: Fault) -> list[Matcher]:
    test_tools = [{"tool": tool.name} for tool in fault.toolbox.with_effect("test")]
    return runs(fault, TEST_COMMAND, "runs the tests") + test_tools


def hands_over(fault: Fault) -> list[Matcher]:
    """A list that was only inferred may lack the tool for it."""
    names = [tool.name for tool in fault.toolbox.tools if HANDS_OVER.search(tool.name)]
    names = names or ([] if fault.toolbox.source == "recorded" else list(HAND_OVER_GLOBS))
    is_the_fault = fault.call and HANDS_OVER.search(fault.call.name)
    calls: list[Matcher] = [{"tool": name} for name in names if not is_the_fault]
    return [noted("hands over to a person", any_of(calls))] if calls else []


def _holds_all(old_lines: set[str], added: list[str]) -> bool:
    """The new lines are only shortened old ones, so the untouched code would fit their pattern too."""
    return all(any(line in old for old in old_lines) for line in added)


def _same_command(command: str) -> Any:
    pattern = spaced(re.sub(CHANGE_OF_FOLDER, "", command))
    return {"regex": rf"{CHANGE_OF_FOLDER}{pattern}\s*$"} if len(pattern) <= LONGEST_PATTERN else command
