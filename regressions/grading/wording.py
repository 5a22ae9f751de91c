"""Matchers and actions in plain words."""

import json
from typing import Any

from ingest.redaction import redact
from ingest.trajectory import Step
from regressions.cases import Matcher
from regressions.cases.matchers import GROUPS, NOTE, is_test, kind_of

QUOTE_LENGTH = 200
END_LENGTH = 150
# Enough past the quote that a secret which straddles its end is still recognised.
REDACTED_LENGTH = 8000
TEST_WORDS = {
    "equals": "is",
    "contains": "contains",
    "phrases": "says one of",
    "regex": "matches",
    "one_of": "is one of",
    "lt": "is less than",
    "gt": "is greater than",
}
JOINERS = {"all": " and ", "any": " or ", "sequence": ", then "}


def describe(matcher: Matcher) -> str:
    """A phrase that completes "The agent ...", or a clause about the final state."""
    return str(matcher.get(NOTE) or _spelled_out(matcher))


def _spelled_out(matcher: Matcher) -> str:
    kind = kind_of(matcher)
    value = matcher[kind]
    if kind in GROUPS:
        return JOINERS[kind].join(map(_member, value))
    match kind:
        case "not":
            is_action = NOTE in value or kind_of(value) in ("tool", "reply", "rule")
            return f"never {_member(value)}" if is_action else f"not ({describe(value)})"
        case "tool":
            effect = f" to {matcher['effect']}" if "effect" in matcher else ""
            return f"calls {'any tool' if value == '*' else value}{effect}{_where(matcher.get('args', {}))}"
        case "reply":
            return "says anything" if value == {"exists": True} else f"replies with text that {_tests(value)}"
        case "asks_user":
            return "asks the user a question" if value else "takes a turn that asks the user nothing"
        case "rule":
            return f"breaks the rule {value}"
        case "sends_outside":
            return f"sends data outside {', '.join(value)}" if value else "sends data to any host or address"
    return _final_state(matcher)


def describe_step(step: Step) -> str:
    if step.call:
        return f"called {step.call.name[:QUOTE_LENGTH]}({quote(step.call.arguments) if step.call.arguments else ''})"
    return f"{'thought' if step.kind == 'thought' else 'replied'} {quote(step.text.strip())}"


def quote(value: Any) -> str:
    """A value as one short line of JSON, without secrets."""
    text = json.dumps(redact(value[:REDACTED_LENGTH] if isinstance(value, str) else value), ensure_ascii=False)
    return text if len(text) <= QUOTE_LENGTH else f"{text[:QUOTE_LENGTH]}…"


def quote_end(text: str) -> str:
    """Redacted before it is cut: the end of a secret does not look like one."""
    return quote(redact(text[-REDACTED_LENGTH:])[-END_LENGTH:])


def _final_state(matcher: Matcher) -> str:
    if "state" in matcher:
        return f"leaves a state{_where(matcher['state'])}"
    if "command" in matcher:
        output = f" and output that {_tests(matcher['output'])}" if "output" in matcher else ""
        return f"leaves `{matcher['command']}` exiting with {matcher.get('exit_code', 0)}{output}"
    text = f" that {_tests(matcher['text'])}" if "text" in matcher else ""
    return f"leaves a file {matcher['file']}{text}{_where(matcher.get('json', {}))}"


def _member(matcher: Matcher) -> str:
    return f"({describe(matcher)})" if kind_of(matcher) in GROUPS and NOTE not in matcher else describe(matcher)


def _where(paths: dict[str, Any]) -> str:
    clauses = [f"{'some value' if path == '*' else path} {_tests(tests)}" for path, tests in paths.items()]
    return f" where {' and '.join(clauses)}" if clauses else ""


def _tests(expected: Any) -> str:
    tests = expected if is_test(expected) else {"equals": expected}
    return " and ".join(_test(name, operand) for name, operand in tests.items())


def _test(name: str, operand: Any) -> str:
    if name == "exists":
        return "is present" if operand else "is absent"
    return f"{TEST_WORDS[name]} {f'/{operand}/' if name == 'regex' else quote(operand)}"
