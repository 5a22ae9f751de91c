"""The turns of one case. Calls are never executed: the case's responses answer them."""

from collections import Counter
from copy import deepcopy
from typing import Any

from attribution.rule_settings import RuleSettings
from ingest.building import RunBuilder
from ingest.items import BadRecordError
from ingest.messages import decode, decode_tools, fenced, openai
from ingest.messages.model import Message, Result
from ingest.trajectory import Call, Run
from ingest.values import Json, as_dict, as_text
from regressions.cases import Case, Response
from regressions.grading.comparing import call_fits
from regressions.grading.episodes import Episode
from regressions.grading.wording import quote

TIMEOUT_RESULT = "Error: the call timed out."
ERROR_RESULT = "Error: the service is unavailable."
UNSCRIPTED = Response(tool="*", fault="error", result="Error: this call has no result.")


class Conversation:
    """Give the agent `messages`, and `add` its reply, until `is_over`."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.messages: list[Json] = list(case.prefix.messages)
        self.is_over = False
        self._tools = decode_tools(case.prefix.tools)
        self._new: list[Message] = []
        self._turns = 0
        self._uses: Counter[int] = Counter()
        self._user_replies = iter(case.user_replies)
        self._state = case.prefix.environment or {}
        self._fault: str | None = None
        self._is_cut_short = False

    def add(self, reply: Json) -> None:
        """Raises `BadRecordError` for something that is not an assistant message."""
        reply = self._with_call_ids(reply)
        message = _assistant_message(reply)
        is_fenced = fenced.lift_call(message, self.case.prefix.call_fence)
        self.messages.append(reply)
        self._new.append(message)
        self._turns += 1
        self._fault = self._malformation(message)
        goes_on = not self._fault and (self._answer(message.calls, is_fenced) if message.calls else self._user_speaks())
        self._is_cut_short = bool(message.calls) and not goes_on and self._turns < self.case.turn_limit
        self.is_over = not goes_on or self._turns >= self.case.turn_limit
        if goes_on and message.calls and self.is_over and self.case.kind == "end-to-end":
            self._fault = f"The agent had not finished after {self._turns} turns."

    def episode(self, settings: RuleSettings) -> Episode:
        steps = self._run(self._new).steps
        return Episode(
            steps,
            lambda: self._run([*self._history(), *self._new]),
            settings,
            state=self._state,
            fault=self._fault,
            is_cut_short=self._is_cut_short,
        )

    def _with_call_ids(self, reply: Json) -> Json:
        reply = {"role": "assistant"} | {key: value for key, value in reply.items() if key != "usage"}
        if isinstance(calls := reply.get("tool_calls"), list):
            reply["tool_calls"] = [
                call | {"id": call.get("id") or f"call_{len(self.messages)}_{index}"} if as_dict(call) else call
                for index, call in enumerate(calls)
            ]
        return reply

    def _malformation(self, message: Message) -> str | None:
        if not message.calls and not message.text.strip():
            return "The agent's reply was empty."
        prefix = self.case.prefix
        offered = {tool.name for tool in self._tools or ()} | ({fenced.BASH.name} if prefix.call_fence else set())
        for call in message.calls:
            if call.malformed:
                return f"The agent called {quote(call.name)} with arguments that do not parse: {quote(call.arguments)}."
            if not call.name or (prefix.lists_every_tool and call.name not in offered):
                return f"The agent called {quote(call.name)}, a tool that was not offered."
        return None

    def _answer(self, calls: list[Call], is_fenced: bool) -> bool:
        """Whether every call got an answer."""
        answered = 0
        for call in calls:
            if response := self._response(call):
                answered += 1
                result = _result(response, call)
                self._new.append(Message(role="tool", results=[result]))
                sender = {"role": "user"} if is_fenced else {"role": "tool", "tool_call_id": call.id}
                self.messages.append(sender | {"content": result.text})
                self._state = _changed(self._state, response.sets)
        return answered == len(calls)

    def _response(self, call: Call) -> Response | None:
        for index, response in enumerate(self.case.responses):
            if self._uses[index] != response.times and call_fits(call, response.tool, response.args):
                self._uses[index] += 1
                return response
        # The agent of an end-to-end case is left to finish, so a call with no script fails as a tool would.
        return UNSCRIPTED if self.case.kind == "end-to-end" else None

    def _user_speaks(self) -> bool:
        text = next(self._user_replies, None)
        if text is not None:
            self.messages.append({"role": "user", "content": text})
            self._new.append(Message(role="user", text=text))
        return text is not None

    def _history(self) -> list[Message]:
        history, awaits_result = [], False
        for message in map(openai.decode, self.case.prefix.messages):
            is_result = awaits_result and message.role == "user"
            history.append(Message(role="tool", results=[_shown(message.text)]) if is_result else message)
            awaits_result = message.role == "assistant" and fenced.lift_call(message, self.case.prefix.call_fence)
        return history

    def _run(self, messages: list[Message]) -> Run:
        prefix = self.case.prefix
        builder = RunBuilder(Run(id=self.case.id, call_fence=prefix.call_fence, environment_state=prefix.environment))
        builder.offered = builder.toolset(self._tools if prefix.lists_every_tool else None)
        for message in messages:
            builder.add(message)
        return builder.run


def _assistant_message(reply: Json) -> Message:
    message = openai.decode(reply)
    if message.role != "assistant":
        raise BadRecordError(f"the role is {message.role!r}, not 'assistant'")
    # Read as OpenAI's, another provider's calls would vanish or lose their arguments, and a forbidden one would pass.
    meant = [(call.name, call.arguments) for part in decode(reply) for call in part.calls]
    if meant and meant != [(call.name, call.arguments) for call in message.calls]:
        raise BadRecordError("its calls are not in OpenAI's `tool_calls` format")
    return message


def _shown(text: str, call_id: str = "") -> Result:
    return Result(call_id=call_id, text=text, exit_code=fenced.exit_code(text))


def _result(response: Response, call: Call) -> Result:
    text = as_text(response.result)
    match response.fault:
        case "truncated":
            return Result(call_id=call.id, text=text[: len(text) // 2], state="partial")
        case "timeout":
            return Result(call_id=call.id, text=text or TIMEOUT_RESULT, state="failed")
        case "error":
            return Result(call_id=call.id, text=text or ERROR_RESULT, state="failed")
    return _shown(text, call.id)


def _changed(state: Json, changes: dict[str, Any]) -> Json:
    state = deepcopy(state) if changes else state
    for path, value in changes.items():
        *parents, last = path.split(".")
        holder = state
        for key in parents:
            holder[key] = as_dict(holder.get(key))
            holder = holder[key]
        holder[last] = deepcopy(value)
    return state
