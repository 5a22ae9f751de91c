"""Reading, checking and writing one case."""

import re
from typing import Any

import msgspec

from ingest.items import BadRecordError
from ingest.messages import openai
from regressions.cases.matchers import (
    FOLDER_KINDS,
    check_matcher,
    check_paths,
    check_relative_path,
    kind_of,
    refuse,
    unknown,
    walk,
)
from regressions.cases.model import MAX_PREFIX_TURNS, Case, CaseError, Folder, Git, Goal, Prefix, Response, Source

_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*?)`(?: - at `\$.*?(\w+)[\[\]\d]*`)?$", re.DOTALL)
LONGEST_MESSAGE = 200
_STRUCTS: dict[str | None, type[msgspec.Struct]] = {
    None: Case,
    "prefix": Prefix,
    "responses": Response,
    "source": Source,
    "folder": Folder,
    "git": Git,
    "goals": Goal,
}


def load_case(data: Any) -> Case:
    """Raises `CaseError`, which names the key, for anything that could not be graded as it is written."""
    try:
        case = msgspec.convert(data, Case)
        # Whatever loads can be written and sent.
        msgspec.json.encode(case)
    except msgspec.ValidationError as error:
        raise CaseError(_with_hint(str(error))) from error
    except UnicodeEncodeError as error:
        raise CaseError(f"Half of a surrogate pair stands in {error.object[: error.end][-40:]!a}") from error
    except RecursionError as error:
        raise CaseError("The JSON is nested too deeply") from error
    _check_kind(case)
    _check_messages(case)
    _check_matchers(case)
    if case.folder:
        for path in case.folder.files:
            check_relative_path(path, "$.folder.files")
        if case.folder.fixtures is not None:
            check_relative_path(case.folder.fixtures, "$.folder.fixtures")
    return case


def check_finished(case: Case) -> None:
    """Apart from `load_case`, because a draft in the workbench may not say yet what is right."""
    if case.kind == "prefix" and not case.acceptable:
        refuse("A prefix case needs at least one `acceptable` matcher", "$.acceptable")
    if not case.acceptable and not case.goals:
        refuse("An end-to-end case needs `acceptable` or `goals`, or doing nothing would pass it", "$.goals")


def check_rules_exist(case: Case) -> None:
    """Apart from `load_case`, because it depends on what is installed and not on the case."""
    for place, matcher in case.matchers.items():
        for rule in (part["rule"] for part in walk(matcher) if "rule" in part):
            from attribution.rules import all_rules

            if rule not in all_rules():
                refuse(unknown("rule", rule, all_rules()), place)


def dump_case(case: Case) -> bytes:
    """Keys of messages and tool schemas keep their order, since a model sees that order."""
    return readable_json(case)


def readable_json(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def _with_hint(message: str) -> str:
    found = _UNKNOWN_FIELD.match(message)
    if not found or found[2] not in _STRUCTS:
        # msgspec quotes a wrong value in full, and ends with its place.
        half = LONGEST_MESSAGE // 2
        return message if len(message) <= LONGEST_MESSAGE else f"{message[:half]}…{message[-half:]}"
    _, separator, place = message.rpartition(" - at ") if found[2] else ("", "", "")
    return unknown("key", found[1], _STRUCTS[found[2]].__struct_encode_fields__) + separator + place


def _check_kind(case: Case) -> None:
    if case.kind == "end-to-end":
        return
    if case.turn_limit > MAX_PREFIX_TURNS:
        refuse(f"A prefix case runs for 1 to {MAX_PREFIX_TURNS} turns", "$.max_steps")
    for key in ("folder", "user_replies"):
        if getattr(case, key):
            refuse(f"Only an end-to-end case has `{key}`", f"$.{key}")


def _check_messages(case: Case) -> None:
    lists = {"prefix.messages": case.prefix.messages, "recorded": case.recorded, "example": case.example}
    for key, messages in lists.items():
        for index, message in enumerate(messages):
            try:
                role = openai.decode(message).role
            except BadRecordError as error:
                refuse(f"Bad message: {error}", f"$.{key}[{index}]")
            if key != "prefix.messages" and role != "assistant":
                refuse("Expected an assistant message", f"$.{key}[{index}].role")


def _check_matchers(case: Case) -> None:
    for place, matcher in case.matchers.items():
        check_matcher(matcher, place)
        for kind in map(kind_of, walk(matcher)):
            if kind in FOLDER_KINDS and case.folder is None:
                refuse(f"A `{kind}` matcher needs an end-to-end case with a `folder`", place)
    for index, response in enumerate(case.responses):
        check_paths(response.args, f"$.responses[{index}].args")
