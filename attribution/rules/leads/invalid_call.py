"""Invented tools, and arguments that do not parse or break the tool's schema."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from attribution.actions import Activity
from attribution.patterns import deferred
from attribution.rules.leads.quoting import QUOTE_LENGTH, quote_call
from attribution.rules.protocol import Hit, Rule
from ingest.trajectory import ENVIRONMENT, PERSON, Call, Tool

UNKNOWN_TOOL = deferred(
    r"(?:unknown|no such|unrecognized|invalid) (?:tool|function)\b(?! (?:call|input|arg|param))|is not a valid tool"
    r"|(?:tool|function) \S+ (?:was |is )?(?:not found|does not exist|not available)|未知工具|工具\S{0,30}不存在",
    re.IGNORECASE,
)
BAD_ARGUMENTS = deferred(
    r"InputValidationError|validation errors? for|invalid (?:tool )?(?:argument|parameter)|unexpected keyword argument"
    r"|missing (?:\d+ )?required (?:\w+ )?(?:argument|parameter|propert)|is a required property"
    r"|parameter \S+ is required|缺少必[填需要]参数|参数校验失败",
    re.IGNORECASE,
)
BAD_FORMAT = deferred(
    r"exactly one (?:action|command|tool call)|format error|not formatted correctly|parsing errors?|invalid json"
    r"|could not parse|格式错误",
    re.IGNORECASE,
)
JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
# Calls that the provider runs itself, to tools that a record's list may leave out.
PROVIDER_CALL_IDS = ("srvtoolu_", "mcptoolu_")
SCHEMA_DEPTH = 8


def check(activity: Activity) -> Iterator[Hit]:
    run = activity.run
    toolsets = [{tool.name: tool for tool in tools} for tools in run.toolsets]
    last_success = {call.name: number for number, call in run.calls() if activity.states[number] == "success"}
    for number, step in run.numbered():
        turn = None if step.turn is None else run.turns[step.turn]
        if step.call and step.actor != PERSON:
            offered = toolsets[turn.toolset] if turn and turn.toolset is not None else None
            if fault := _fault(step.call, offered, activity.states[number]):
                recovered = last_success.get(step.call.name, 0) >= number
                kind, summary = fault
                weight = 0.15 if recovered else 0.4
                yield Hit(step=number, summary=summary, evidence=quote_call(step.call), weight=weight, kind=kind)
        elif turn and turn.schema_failure and (number == 1 or run.step(number - 1).turn != step.turn):
            summary, evidence = "The model's output broke its schema.", step.text[:QUOTE_LENGTH] or "schema failure"
            yield Hit(step=number, summary=summary, evidence=evidence, weight=0.3, kind="schema failure")
    yield from _refused_replies(activity)


def _refused_replies(activity: Activity) -> Iterator[Hit]:
    """Agents that write their calls as text are told by the host when it cannot read one."""
    steps = activity.run.steps
    refused = [
        number
        for number, (step, answer) in enumerate(pairwise(steps), start=1)
        if answer.actor == ENVIRONMENT and step.kind == "message" and BAD_FORMAT.search(answer.text[:QUOTE_LENGTH])
    ]
    if len(refused) >= 3:
        yield Hit(
            step=refused[0],
            summary=f"The host could not read a call from {len(refused)} of the agent's replies.",
            evidence=steps[refused[0] - 1].text[:QUOTE_LENGTH],
            weight=0.1,
            kind="unreadable replies",
            related_steps=refused[1:10],
        )


def _fault(call: Call, offered: dict[str, Tool] | None, state: str) -> tuple[str, str] | None:
    complaint = (call.result or "")[:QUOTE_LENGTH] if call.exit_code is None and state != "success" else ""
    # A call that worked shows that the recorded list is short, as it is for a provider's own tools.
    is_unlisted = offered is not None and call.name not in offered and state != "success"
    if (is_unlisted and not call.id.startswith(PROVIDER_CALL_IDS)) or UNKNOWN_TOOL.search(complaint):
        return "invented tool", f"The agent called {call.name}, which was not offered."
    if call.malformed:
        return f"malformed arguments of {call.name}", f"The arguments of {call.name} are not valid JSON."
    tool = offered.get(call.name) if offered else None
    breach = _breach(call.arguments, tool.parameters, "") if tool and isinstance(call.arguments, dict) else None
    if breach or BAD_ARGUMENTS.search(complaint):
        return (
            f"invalid arguments of {call.name}",
            f"The call to {call.name} breaks its schema: {breach or 'the tool says so'}.",
        )
    return None


def _breach(value: Any, schema: Any, place: str) -> str | None:
    """Only structure is checked. A schema is untrusted: its patterns are not run, nor its references fetched."""
    if not isinstance(schema, dict) or place.count(".") > SCHEMA_DEPTH:
        return None
    name = f"`{place[1:]}`" if place else "the input"
    if not has_type(value, schema.get("type")):
        return f"{name} is not of type {schema['type']}"
    if isinstance(choices := schema.get("enum"), list) and value not in choices:
        return f"{name} is not one of its allowed values"
    if isinstance(value, list):
        return next(
            filter(None, (_breach(item, schema.get("items"), f"{place}.{at}") for at, item in enumerate(value))), None
        )
    return _object_breach(value, schema, place) if isinstance(value, dict) else None


def _object_breach(value: dict[str, Any], schema: dict[str, Any], place: str) -> str | None:
    required = listed if isinstance(listed := schema.get("required"), list) else []
    properties = known if isinstance(known := schema.get("properties"), dict) else {}
    if missing := [key for key in required if isinstance(key, str) and key not in value]:
        return f"`{f'{place}.{missing[0]}'[1:]}` is missing"
    is_closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    for key, item in value.items():
        if is_closed and key not in properties:
            return f"`{f'{place}.{key}'[1:]}` is not a parameter"
        # Models send null for an option that they leave out, and hosts accept it.
        if (item is not None or key in required) and (breach := _breach(item, properties.get(key), f"{place}.{key}")):
            return breach
    return None


def has_type(value: Any, declared: Any) -> bool:
    if isinstance(declared, str) and type(value) in JSON_TYPES.get(declared, ()):
        return True
    names = [str(name).lower() for name in (declared if isinstance(declared, list) else [declared])]
    if any(name not in JSON_TYPES for name in names):
        return True
    is_whole = isinstance(value, float) and value.is_integer()
    return any(type(value) in JSON_TYPES[name] or (name == "integer" and is_whole) for name in names)


RULE = Rule("invalid-call", 1, "tool-call", "An invented tool, or arguments that break the tool's schema.", check)
