"""Pairing tool spans with the calls that asked for them. Many tool spans do not name their call."""

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import count
from typing import Any, NamedTuple

from ingest.formats.traces.pack import to_json
from ingest.formats.traces.threads import Exchange
from ingest.formats.traces.tree import Node
from ingest.formats.traces.unpacking import Contents, loaded
from ingest.trajectory import Call

# LangChain records a tool's input as Python's `repr` of it.
MAX_LITERAL_LENGTH = 100_000
# How many waiting calls to one tool are compared with a span.
_CANDIDATES = 64
_ANY = "*"
# The OpenAI Agents SDK's instrumentors name the span of a `transfer_to_*` call differently.
HANDOFF_SPAN, HANDOFF_CALL = "handoff", "transfer_to"


class Request(NamedTuple):
    exchange: Exchange
    call: Call
    # The call's place among all that the exchange adds, told and replied.
    place: int
    # When its tool can have started: 0 for a call known only from a later history.
    earliest: int


class Pairing:
    def __init__(self, exchanges: list[Exchange], tools: list[Node], contents: Contents) -> None:
        self.spans: dict[tuple[Exchange, int], Node] = {}
        self._contents = contents
        self._requests = [request for exchange in exchanges for request in _requests(exchange)]
        tools = self._pair(tools, lambda call: call.id, _call_id, lambda node, calls: calls)
        tools = self._pair(tools, lambda call: call.name, _name, self._with_same_arguments)
        tools = self._pair(tools, lambda call: call.name, _name, _without_other_id)
        # What is left, no recorded reply asked for, as in code agents.
        self.unasked = self._pair(tools, lambda call: _ANY, lambda node: _ANY, self._under_another_name)

    def _pair(
        self,
        tools: list[Node],
        call_key: Callable[[Call], Hashable],
        span_key: Callable[[Node], Hashable],
        narrow: Callable[[Node, list[Request]], list[Request]],
    ) -> list[Node]:
        """Ids and arguments repeat, so a span goes to the latest turn before it. Returns the spans left over."""
        if not tools:
            return []
        waiting: dict[Hashable, list[Request]] = defaultdict(list)
        ahead = [request for request in reversed(self._requests) if (request.exchange, request.place) not in self.spans]
        ahead.sort(key=lambda request: request.earliest, reverse=True)
        left = []
        for node in tools:
            while ahead and ahead[-1].earliest <= node.span.start:
                waiting[call_key(ahead[-1].call)].append(ahead.pop())
            candidates = waiting.get(span_key(node) or None, [])
            if found := narrow(node, candidates[-_CANDIDATES:]):
                request = _best(node, found)
                del candidates[candidates.index(request, max(0, len(candidates) - _CANDIDATES))]
                self.spans[request.exchange, request.place] = node
            else:
                left.append(node)
        return left

    def _with_same_arguments(self, node: Node, requests: list[Request]) -> list[Request]:
        requests = _without_other_id(node, requests)
        given = arguments(self._contents.text(node.span.tool.arguments)) if requests and node.span.tool else None
        return [request for request in requests if request.call.arguments == given]

    def _under_another_name(self, node: Node, requests: list[Request]) -> list[Request]:
        """Some frameworks name a tool's span after its class or its server."""
        name = node.span.name
        named = [
            request
            for request in _without_other_id(node, requests)
            if (request.call.name and request.call.name in name)
            or (name.startswith(HANDOFF_SPAN) and request.call.name.startswith(HANDOFF_CALL))
        ]
        return named or [request for request in self._with_same_arguments(node, requests) if request.call.arguments]


def _requests(exchange: Exchange) -> Iterator[Request]:
    places = count()
    for messages, earliest in (exchange.told, 0), (exchange.reply, exchange.node.span.start):
        for message in messages:
            for call in message.calls:
                yield Request(exchange, call, next(places), earliest)


def _best(node: Node, requests: list[Request]) -> Request:
    def rank(request: Request) -> tuple[bool, bool, int]:
        model = request.exchange.node
        # A clock that counts milliseconds can give a quick tool and the next model call the same start.
        return model.tool is node.tool, model.span.start < node.span.start, request.earliest

    return requests[0] if len(requests) == 1 else max(requests, key=rank)


def _call_id(node: Node) -> str:
    return node.span.tool.id if node.span.tool else ""


def _name(node: Node) -> str:
    return node.span.name


def _without_other_id(node: Node, requests: list[Request]) -> list[Request]:
    """An id that matched no call may be the framework's own, so it only counts against a call from the history."""
    return [request for request in requests if request.earliest or not (_call_id(node) and request.call.id)]


def arguments(text: str | None) -> dict[str, Any] | str | None:
    """A tool span's input as the model would have written it."""
    value = _literal(text)
    match value:
        case {"args": [], "kwargs": dict() as named}:
            return named
        case {"args": [only], "kwargs": {}} if not value["kwargs"]:
            value = only
        case {"input_str": _, "inputs": dict() as named}:
            return named
        case {"input": inner} if len(value) == 1 and isinstance(inner := _literal(inner), dict):
            return inner
    return value if isinstance(value, dict | str) else text


def _literal(text: Any) -> Any:
    """JSON, or the `repr` of a dictionary."""
    value = loaded(text) if isinstance(text, str) else text
    if isinstance(value, str) and value.startswith("{'") and len(value) < MAX_LITERAL_LENGTH:
        try:
            return loaded(to_json(ast.literal_eval(value)))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return value
    return value
