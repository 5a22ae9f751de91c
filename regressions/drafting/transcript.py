"""Steps as the OpenAI messages that a model would be sent."""

import json
import re

from ingest.messages import fenced
from ingest.trajectory import AGENT, PERSON, SYSTEM, Call, Step
from ingest.values import Json, as_text
from regressions.drafting.fault import Numbered, is_agents, turns_of
from regressions.drafting.toolbox import arguments_of

# What providers accept in a speaker's name and in a call's id.
NOT_IN_NAME = re.compile(r"[^\w-]+")
CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
NAME_LENGTH = 64


class Transcript:
    """One for a whole case, so that no call id comes twice."""

    def __init__(self, fence: str | None) -> None:
        self.fence = fence
        self._ids: set[str] = set()

    def history(self, steps: list[Numbered]) -> list[Json]:
        """Without thoughts, and without calls whose result is unknown."""
        messages: list[Json] = []
        for turn in turns_of(steps):
            if not is_agents(turn[0]):
                messages += map(_input, turn)
                continue
            kept = [step for step in turn if not step.call or step.call.result is not None]
            if any(step.call or step.text.strip() for step in kept if step.kind != "thought"):
                messages.append(message := self.reply(kept))
                messages += self._results(message, [step.call for step in kept if step.call])
        return messages

    def reply(self, turn: list[Step]) -> Json:
        text = "\n\n".join(step.text for step in turn if step.kind == "message")
        return self.message(text, [step.call for step in turn if step.call]) | _name(turn[0].actor, unless=AGENT)

    def message(self, text: str, calls: list[Call]) -> Json:
        if self.fence:
            for call in calls:
                text = fenced.join_call(text, as_text(arguments_of(call).get("command")), self.fence)
        if self.fence or not calls:
            return {"role": "assistant", "content": text}
        return {"role": "assistant", "content": text or None, "tool_calls": [self._call(call) for call in calls]}

    def _call(self, call: Call) -> Json:
        call_id, number = call.id, len(self._ids)
        while call_id in self._ids or not CALL_ID.fullmatch(call_id):
            number += 1
            call_id = f"call_{number}"
        self._ids.add(call_id)
        arguments = call.arguments if call.malformed else json.dumps(arguments_of(call), ensure_ascii=False)
        return {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": arguments}}

    def _results(self, message: Json, calls: list[Call]) -> list[Json]:
        if self.fence:
            return [{"role": "user", "content": call.result} for call in calls]
        return [
            {"role": "tool", "tool_call_id": sent["id"], "content": call.result}
            for sent, call in zip(message.get("tool_calls", []), calls, strict=True)
        ]


def embedded_images(step: Step) -> list[str]:
    """A link is left out: replaying it would have someone fetch an address that came from a trajectory."""
    is_users = step.kind == "user" and step.actor != SYSTEM
    return [item for item in step.media if is_users and item.startswith("data:image/")]


def _input(step: Step) -> Json:
    if step.actor == SYSTEM:
        return {"role": "system", "content": step.text}
    images = [{"type": "image_url", "image_url": {"url": url}} for url in embedded_images(step)]
    texts = [{"type": "text", "text": step.text}] if step.text else []
    return {"role": "user", "content": texts + images if images else step.text} | _name(step.actor, unless=PERSON)


def _name(actor: str, *, unless: str) -> Json:
    name = NOT_IN_NAME.sub("_", actor).strip("_")[:NAME_LENGTH]
    return {"name": name} if name and actor != unless else {}
