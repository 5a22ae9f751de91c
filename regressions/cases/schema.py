"""The JSON Schema of a case file. `python -m regressions.cases.schema > docs/case.schema.json` publishes it."""

import sys
from typing import Any

import msgspec

from regressions.cases.loading import readable_json
from regressions.cases.matchers import EFFECTS, GROUPS, KINDS, NOTE, TESTS
from regressions.cases.model import FORMAT, MAX_PREFIX_TURNS, Case

Schema = dict[str, Any]
JSON_TYPES = {str: "string", list: "array", bool: "boolean", int: "number", float: "number"}
MATCHER: Schema = {"$ref": "#/$defs/Matcher"}
PATHS: Schema = {"$ref": "#/$defs/Paths"}
TESTS_REF: Schema = {"$ref": "#/$defs/Tests"}
TEXT: Schema = {"type": "string", "minLength": 1}
# The value of each key that a matcher may have.
VALUES: dict[str, Schema] = {
    **dict.fromkeys(("tool", "rule", "file", "command", NOTE), TEXT),
    **dict.fromkeys(("args", "json", "state"), PATHS),
    **{key: {"anyOf": [{"type": "string"}, TESTS_REF]} for key in ("reply", "text", "output")},
    **{key: {"type": "array", "minItems": 1, "items": MATCHER} for key in GROUPS},
    "not": MATCHER,
    "effect": {"enum": list(EFFECTS)},
    "asks_user": {"type": "boolean"},
    "exit_code": {"type": "integer"},
    "sends_outside": {"type": "array", "items": {"type": "string"}},
}


def case_schema() -> Schema:
    """The structs give the fields, and the matchers' own tables give the rest."""
    definitions = msgspec.json.schema(Case)["$defs"]
    case = definitions.pop("Case")
    for key in ("acceptable", "forbidden"):
        case["properties"][key]["items"] = MATCHER
    definitions["Goal"]["properties"]["check"] = MATCHER
    definitions["Response"]["properties"]["args"] = PATHS
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **case,
        "title": FORMAT,
        "if": {"properties": {"kind": {"const": "prefix"}}},
        "then": _needs("acceptable", max_steps={"maximum": MAX_PREFIX_TURNS}, folder={"type": "null"}),
        "else": {"anyOf": [_needs("acceptable"), _needs("goals")]},
        "$defs": definitions | _matcher_definitions(),
    }


def _needs(key: str, **others: Schema) -> Schema:
    return {"required": [key], "properties": {key: {"minItems": 1}, **others}}


def _matcher_definitions() -> dict[str, Schema]:
    operands: dict[str, Schema] = {
        name: {"type": sorted({JSON_TYPES[type_] for type_ in types})} if types else {}
        for name, (types, _) in TESTS.items()
    }
    operands["phrases"] = {"type": "array", "minItems": 1, "items": TEXT}
    names_a_test = {"type": "object", "anyOf": [{"required": [name]} for name in TESTS]}
    return {
        "Matcher": {
            "oneOf": [
                _closed({key: VALUES[key] for key in (NOTE, kind, *beside)}) | {"required": [kind]}
                for kind, beside in KINDS.items()
            ]
        },
        "Paths": {
            "description": "Dotted paths, each to a literal value or to tests.",
            "type": "object",
            "additionalProperties": {"if": names_a_test, "then": TESTS_REF},
        },
        "Tests": _closed(operands) | {"minProperties": 1},
    }


def _closed(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


if __name__ == "__main__":
    sys.stdout.buffer.write(readable_json(case_schema()))
