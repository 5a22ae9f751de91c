"""The tools of one turn, and what each is for."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from attribution.actions.meanings import Meaning, meaning_of
from attribution.rule_settings import RuleSettings
from ingest.trajectory import PERSON, Call, Run, Step, Tool
from ingest.values import Json, as_dict

JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
NO_SUCH_TOOL = re.compile(
    r"unknown[ _](?:tool|function)|no (?:such tool|tool named)|not a valid tool|\btool \S+ (?:not found|does not exist)"
    r"|未知的?工具|工具不存在",
    re.IGNORECASE,
)
HANDS_OVER = re.compile(r"human|hand_?o(?:ff|ver)|escalat|转人工|转接", re.IGNORECASE)
FINISHES = re.compile(r"(?:finish|final_?answer|submit|done|stop|attempt_?completion|end_\w+)", re.IGNORECASE)
ERROR_OPENING = 300
LONGEST_NAME = 200


@dataclass
class Toolbox:
    tools: list[Tool]
    # None when nothing shows which tools there were.
    source: Literal["recorded", "inferred"] | None
    settings: RuleSettings

    def get(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), None)

    def meaning(self, tool: Tool) -> Meaning:
        """Its `values` give the name of the argument that plays each role."""
        return meaning_of(Call(name=tool.name, arguments={key: key for key in properties(tool)}), self.settings)

    def with_effect(self, *effects: str) -> list[Tool]:
        return [tool for tool in self.tools if self.meaning(tool).effect in effects]


def toolbox_for(run: Run, step: Step, settings: RuleSettings) -> Toolbox:
    if (offered := run.tools_offered(step)) is not None:
        return Toolbox(offered, "recorded", settings)
    own = [other for other in run.steps if other.thread == step.thread and other.actor == step.actor != PERSON]
    tools = {tool.name: tool for other in own for tool in run.tools_offered(other) or ()}
    called = _from_calls([other.call for other in own if other.call])
    tools = {tool.name: tool for tool in called} | tools
    return Toolbox(list(tools.values()), "inferred" if tools else None, settings)


def is_exit(name: str) -> bool:
    return bool(HANDS_OVER.search(name) or FINISHES.fullmatch(name))


def is_garbled(call: Call) -> bool:
    """No tool could take it, so there is nothing to answer or to generalise."""
    return call.malformed or not call.name.strip() or len(call.name) > LONGEST_NAME


def was_unknown(call: Call) -> bool:
    return bool(NO_SUCH_TOOL.search((call.result or "")[:ERROR_OPENING]))


def properties(tool: Tool | None) -> dict[str, Json]:
    listed = as_dict(as_dict(tool and tool.parameters).get("properties"))
    return {key: as_dict(schema) for key, schema in listed.items()}


def required(tool: Tool | None) -> list[str]:
    listed = as_dict(tool and tool.parameters).get("required")
    return [key for key in listed if isinstance(key, str)] if isinstance(listed, list) else []


def arguments_of(call: Call) -> dict[str, Any]:
    """Text that failed to parse gives none."""
    return {} if call.malformed and isinstance(call.arguments, str) else call.named_arguments


def definition(tool: Tool) -> Json:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": {key: value for key, value in fields.items() if value}}


def _from_calls(calls: list[Call]) -> list[Tool]:
    """Names and types only: a value could give away what the agent did later."""
    seen: dict[str, dict[str, Json]] = {}
    for call in calls:
        if call.name.strip() and not was_unknown(call):
            seen.setdefault(call.name, {}).update({key: _schema(value) for key, value in arguments_of(call).items()})
    return [Tool(name=name, parameters={"type": "object", "properties": seen[name]}) for name in sorted(seen)]


def _schema(value: Any) -> Json:
    if isinstance(value, list):
        return {"type": "array", "items": _schema(value[0]) if value else {}}
    return {"type": JSON_TYPES[type(value)]} if type(value) in JSON_TYPES else {}
