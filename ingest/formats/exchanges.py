"""Logs of model requests. Each request repeats the history, so the requests of one conversation make one run."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ingest import messages
from ingest.building import RunBuilder
from ingest.formats.conversation import Entry, Request, add_entries, add_response, decode_entries, source_format
from ingest.formats.protocol import LogFormat
from ingest.formats.run_fields import run_from_fields
from ingest.messages import streams
from ingest.messages.model import Message
from ingest.trajectory import Run
from ingest.values import Json, as_dict, as_float, as_int, as_list, as_name, first, milliseconds, parsed, unique_id

REQUEST_KEYS = ("request", "request_body", "requestBody", "body")
RESPONSE_KEYS = ("response", "response_body", "responseBody", "completion", "chunks")
# A record with one of these is a whole run, not one request of a run.
VERDICT_KEYS = frozenset({"outcome", "reward", "resolved", "finalStatus", "final_status"})
# Past either limit, the conversation that has been quiet longest is taken as finished.
MAX_OPEN_CONVERSATIONS = 2_000
MAX_OPEN_CHARACTERS = 50_000_000


def recognises(record: Json) -> bool:
    body = _request_body(record)
    if "messages" not in body and "input" not in body:
        return False
    if body is not record:
        return True
    if not VERDICT_KEYS.isdisjoint(record):
        return False
    if first(record, *RESPONSE_KEYS) is not None:
        return True
    # A request ends with what the model has yet to answer.
    last = as_dict((as_list(record.get("messages")) or [None])[-1])
    return "model" in record and last.get("role") != "assistant" and not first(record, "id", "run_id", "runId")


def _request_body(record: Json) -> Json:
    return as_dict(_body(first(record, *REQUEST_KEYS))) or record


def _body(value: Any) -> Any:
    value = parsed(value)
    return parsed(value["body"]) if isinstance(value, dict) and "body" in value else value


class Conversation:
    def __init__(self, run: Run, opening: Request) -> None:
        self.builder = RunBuilder(run)
        opening.begin(self.builder)
        # The hash of the latest request's history, and of the reply to it where the log has one.
        self.history = 0
        self.reply: int | None = None
        self.response_id: str | None = None
        self.steps_before_reply = 0
        self.characters = 0
        self.requests = 0


class RequestLog:
    def __init__(self) -> None:
        # In the order of their latest requests.
        self._open: dict[Conversation, None] = {}
        self._by_history: dict[int, list[Conversation]] = defaultdict(list)
        self._characters = 0

    def add(self, record: Json) -> list[Run]:
        body = _request_body(record)
        request, response = Request.of(body), _response(record)
        entries = decode_entries(request.listed)
        histories = _histories(entries)
        reply = _mark([message for raw in messages.replies(response) for message in messages.decode(raw)])
        conversation, new = self._continued(as_name(body.get("previous_response_id")), entries, histories)
        if conversation is None:
            run = run_from_fields({"metadata": body.get("metadata")} | record, source_format(body, entries, response))
            # Unlike an id derived from the content, the first response's stays the same as the log grows.
            run.id = run.id or unique_id(response.get("id"))
            if body.get("previous_response_id"):
                run.labels["history"] = "incomplete"
            conversation = Conversation(run, request)
        else:
            self._close(conversation)
        builder, earlier = conversation.builder, len(conversation.builder.run.steps)
        conversation.history, conversation.reply = histories[-1], reply
        conversation.response_id = as_name(response.get("id"))
        conversation.requests += 1
        self._open[conversation] = None
        self._by_history[conversation.history].append(conversation)
        # Replies that only the history holds were made under the earlier request's model and tools.
        add_entries(builder, new)
        request.configure(builder)
        conversation.steps_before_reply = len(builder.run.steps)
        add_response(builder, response, len(entries))
        _add_timing(builder.run, record, is_answered=reply is not None)
        conversation.characters += sum(len(repr(step)) for step in builder.run.steps[earlier:])
        self._characters += conversation.characters
        return self._overflow()

    def finish(self) -> Iterator[Run]:
        return (conversation.builder.finish() for conversation in self._open)

    def _continued(
        self, previous_id: str | None, entries: list[Entry], histories: list[int]
    ) -> tuple[Conversation | None, list[Entry]]:
        """The conversation that a request carries on, and the entries that are new to it."""
        if previous_id:
            return next((known for known in reversed(self._open) if known.response_id == previous_id), None), entries
        for seen in range(len(entries) - 1, 0, -1):
            for known in self._by_history.get(histories[seen - 1], ()):
                echo = _leading_reply(entries[seen:])
                if echo and known.reply is None:
                    return known, entries[seen:]
                if echo and known.reply == _mark([message for entry in echo for message in entry.messages]):
                    return known, entries[seen + len(echo) :]
        # The same request again is a retry, unless it opened the conversation: then it is another run of the task.
        for known in self._by_history.get(histories[-1], ()):
            if known.reply is None:
                return known, []
            if known.requests > 1:
                known.builder.rewind(known.steps_before_reply)
                return known, []
        return None, entries

    def _close(self, conversation: Conversation) -> None:
        del self._open[conversation]
        self._characters -= conversation.characters
        self._by_history[conversation.history].remove(conversation)
        if not self._by_history[conversation.history]:
            del self._by_history[conversation.history]

    def _overflow(self) -> list[Run]:
        finished = []
        while len(self._open) > MAX_OPEN_CONVERSATIONS or (
            self._characters > MAX_OPEN_CHARACTERS and len(self._open) > 1
        ):
            self._close(oldest := next(iter(self._open)))
            finished.append(oldest.builder.finish())
        return finished


def _response(record: Json) -> Json:
    wrapper = first(record, *RESPONSE_KEYS)
    status = as_int(first(as_dict(wrapper), "status_code", "status") or record.get("status_code"))
    response = streams.whole_response(_body(wrapper))
    if status and status >= 400:
        return {"error": response.get("error") or f"HTTP {status}"}
    return response or {"error": record.get("error")}


def _add_timing(run: Run, record: Json, *, is_answered: bool) -> None:
    if is_answered and run.turns:
        turn = run.turns[-1]
        turn.duration_ms = milliseconds(record.get("latency_sec")) or as_float(
            first(record, "latency_ms", "duration_ms")
        )
        turn.cost_usd = turn.cost_usd or as_float(first(record, "cost", "cost_usd", "response_cost"))
        # What a request's record says of cost and latency is true of that request, not of the run.
        run.cost_usd = run.latency_ms = None


def _histories(entries: list[Entry]) -> list[int]:
    """A hash of the history up to each entry. System prompts are left out, since they may change between requests."""
    hashes, history = [], 0
    for entry in entries:
        if (mark := _mark(entry.messages)) is not None:
            history = hash((history, mark))
        hashes.append(history)
    return hashes


def _mark(decoded: list[Message]) -> int | None:
    """What stays the same when messages are repeated: clients drop thoughts and shorten old results."""
    spoken = [message for message in decoded if message.role != "system"]
    if not spoken:
        return None
    calls = tuple((call.id, call.name) for message in spoken for call in message.calls)
    results = tuple(result.call_id for message in spoken for result in message.results)
    return hash(calls or results or "".join("".join(message.text.split()) for message in spoken))


def _leading_reply(entries: list[Entry]) -> list[Entry]:
    for count, entry in enumerate(entries):
        if any(message.role != "assistant" for message in entry.messages):
            return entries[:count]
    return entries


FORMAT = LogFormat(recognises, RequestLog, continues=recognises)
