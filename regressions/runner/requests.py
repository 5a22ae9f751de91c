"""What an agent is sent. The history and the tool names are frozen; what a fix changes may be brought up to date."""

from dataclasses import dataclass
from itertools import dropwhile

from ingest.messages import openai
from ingest.values import Json
from regressions.cases import Case, Prefix


@dataclass(frozen=True, kw_only=True)
class Current:
    """The agent's present system prompt and tool definitions."""

    system_prompt: str | None = None
    tools: list[Json] | None = None


def turn_request(case: Case, messages: list[Json], current: Current) -> Json:
    prefix = case.prefix
    if current.system_prompt is not None:
        history = dropwhile(lambda message: openai.role_of(message) == "system", messages)
        messages = [{"role": "system", "content": current.system_prompt}, *history]
    request = {
        "case_id": case.id,
        "messages": list(messages),
        "tools": _tools(prefix, current.tools or []),
        "goal": prefix.goal,
        "progress": prefix.progress,
        "environment": prefix.environment or {},
    }
    return request | ({"call_fence": prefix.call_fence} if prefix.call_fence else {})


def _tools(prefix: Prefix, current: list[Json]) -> list[Json]:
    if not current:
        return prefix.tools or []
    present = {openai.tool(raw).name: _as_openai(raw) for raw in current}
    frozen = {openai.tool(raw).name: raw for raw in prefix.tools or ()}
    if prefix.lists_every_tool:
        return [present.get(name, raw) for name, raw in frozen.items()]
    return list((frozen | present).values())


def _as_openai(raw: Json) -> Json:
    if "function" in raw:
        return raw
    tool = openai.tool(raw)
    schema = tool.parameters or {"type": "object", "properties": {}}
    return {"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": schema}}
