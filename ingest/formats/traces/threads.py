"""Which conversation each model call continues, and what in its input is new."""

from collections import Counter
from collections.abc import Hashable

import msgspec

from ingest.formats.traces.tree import Node
from ingest.formats.traces.unpacking import Contents
from ingest.messages.model import Message
from ingest.trajectory import AGENT, ENVIRONMENT, MAIN_THREAD

# A prompt that grows with each turn still starts the same way.
_OPENING_LENGTH = 200

# What identifies a reply when a later history repeats it, perhaps in another shape.
Mark = tuple[str, ...]


class Thread(msgspec.Struct, eq=False):
    """One context window."""

    # The tool call that it runs inside, for a subagent.
    tool: Node | None
    actor: str
    name: str = MAIN_THREAD
    exchanges: list["Exchange"] = []
    # The last input that was recorded, without its system prompt.
    history: list[Message] = []
    replied: set[Mark] = set()


class Exchange(msgspec.Struct, eq=False):
    """One model call: what it was newly told, and its reply."""

    node: Node
    thread: Thread
    system: str
    told: list[Message]
    reply: list[Message]
    previous: "Exchange | None" = None


class Threads:
    def __init__(self, contents: Contents) -> None:
        self.threads: list[Thread] = []
        self._contents = contents
        self._by_reply: dict[Hashable, Thread] = {}
        self._by_opening: dict[Hashable, Thread] = {}
        self._by_actor: dict[Hashable, Thread] = {}
        self._by_tool: dict[Node | None, Thread] = {}

    def add(self, node: Node) -> Exchange:
        """Model calls must come in order of time."""
        inputs = self._contents.messages(node.span.inputs)
        start = next((place for place, message in enumerate(inputs) if message.role != "system"), len(inputs))
        system, history = "\n\n".join([message.text for message in inputs[:start]]), inputs[start:]
        opening = node.tool, system, history[0].text[:_OPENING_LENGTH] if history else None
        thread = self._continued(node, history, opening) or self._open(node)
        exchange = Exchange(node, thread, system, _news(thread, history), self._contents.messages(node.span.outputs))
        if node.span.kind != "model":
            # A graph's output is its whole state, the input included.
            given = set(map(repr, inputs))
            exchange.reply = [message for message in exchange.reply if repr(message) not in given]
        for message in exchange.told + exchange.reply:
            for mark in _marks(message):
                thread.replied.add(mark)
                self._by_reply[node.agent, node.tool, mark] = self._by_reply[node.tool, mark] = thread
        exchange.previous = thread.exchanges[-1] if thread.exchanges else None
        thread.exchanges.append(exchange)
        thread.history = history or thread.history
        self._by_opening[opening] = self._by_actor[node.tool, node.actor] = self._by_tool[node.tool] = thread
        return exchange

    def of_tool_span(self, node: Node) -> Thread:
        """The thread that was at work when a tool ran which no recorded reply asked for."""
        return self._by_actor.get((node.tool, node.actor)) or self._by_tool.get(node.tool) or self._open(node)

    def name(self) -> None:
        """The main thread is the first outside any tool that acts; a title or a guardrail call may come before it."""
        outer = [thread for thread in self.threads if thread.tool is None] or self.threads
        main = next((thread for thread in outer if _acts(thread)), outer[0] if outer else None)
        counts: Counter[str] = Counter()
        for thread in self.threads:
            if thread is not main:
                counts[base := thread.actor or AGENT] += 1
                thread.name = base if counts[base] == 1 else f"{base} #{counts[base]}"

    def _open(self, node: Node) -> Thread:
        self.threads.append(thread := Thread(node.tool, node.actor))
        self._by_actor[node.tool, node.actor] = self._by_tool[node.tool] = thread
        return thread

    def _continued(self, node: Node, history: list[Message], opening: Hashable) -> Thread | None:
        for message in reversed(history):
            for mark in _sought_marks(message):
                if thread := self._by_reply.get((node.agent, node.tool, mark), self._by_reply.get((node.tool, mark))):
                    return thread
        if not history or history[0].results:
            # No content was recorded, or the provider keeps the history and only the results were sent.
            return self._by_actor.get((node.tool, node.actor))
        if thread := self._by_opening.get(opening):
            is_retry = history == thread.history and thread.exchanges[-1].node.agent is node.agent
            if is_retry or _extends(history, thread.history) or _addition(history, thread.history):
                return thread
        latest = self._by_actor.get((node.tool, node.actor))
        return latest if latest and (not latest.history or _addition(history, latest.history)) else None


def _acts(thread: Thread) -> bool:
    return any(message.calls for exchange in thread.exchanges for message in exchange.reply)


def _extends(history: list[Message], earlier: list[Message]) -> bool:
    return len(history) > len(earlier) and history[: len(earlier)] == earlier


def _addition(history: list[Message], earlier: list[Message]) -> str:
    """What was appended to the last message, by agents that keep their whole scratchpad in one prompt."""
    if history and len(history) == len(earlier) and history[:-1] == earlier[:-1]:
        text, before = history[-1].text, earlier[-1].text
        return text[len(before) :] if text.startswith(before) else ""
    return ""


def _news(thread: Thread, history: list[Message]) -> list[Message]:
    if not thread.exchanges or not history:
        return history
    last, earlier = thread.exchanges[-1], thread.history
    if added := _addition(history, earlier):
        for message in last.reply:
            added = added.replace(message.text.strip(), "", 1)
        return [Message(role="user", name=ENVIRONMENT, text=added.strip())] if added.strip() else []
    rest = [_without_echoed_text(message, thread) for message in history[_known_length(thread, history) :]]
    if _extends(history, earlier) or not earlier:
        # The last reply as the framework restates it, which is the only record where the span has none.
        length = next((place for place, message in enumerate(rest) if message.role != "assistant"), len(rest))
        if not last.reply and last.node.span.error is None and earlier:
            last.reply, rest = rest[:length], rest[length:]
            thread.replied.update(mark for message in last.reply for mark in _marks(message))
        elif last.reply and not any(_is_echo(message, thread) for message in rest):
            rest = [message for message in rest[:length] if _adds_calls(message, last)] + rest[length:]
    return [message for message in rest if message.role != "assistant" or _is_unrecorded(message, thread)]


def _without_echoed_text(message: Message, thread: Thread) -> Message:
    is_restated = message.calls and ("text", message.text.strip()) in thread.replied
    return msgspec.structs.replace(message, text="") if is_restated and not _is_echo(message, thread) else message


def _known_length(thread: Thread, history: list[Message]) -> int:
    earlier = thread.history
    if history[: len(earlier)] == earlier:
        return len(earlier)
    # The history was trimmed, summarised or rewritten. All up to the latest reply that it repeats is old.
    echoes = (place + 1 for place in range(len(history) - 1, -1, -1) if _is_echo(history[place], thread))
    known = next(echoes, 0)
    if known and history[known - 1] not in earlier:
        return known
    while known < len(history) and history[known] in earlier and (known or len(history) > 1):
        known += 1
    return known


def _marks(message: Message) -> list[Mark]:
    if message.role != "assistant":
        return []
    found: list[Mark] = [("text", text)] if (text := message.text.strip()) else []
    for call in message.calls:
        given = repr(call.arguments)
        found += ("call", call.name, given), ("id", call.id) if call.id else ("no id", call.name, given)
    return found


def _sought_marks(message: Message) -> list[Mark]:
    """A call is known by its id where both records have one, and by its arguments where either lacks it."""
    if message.role != "assistant":
        return []
    found: list[Mark] = []
    for call in message.calls:
        given = repr(call.arguments)
        found += (("id", call.id), ("no id", call.name, given)) if call.id else (("call", call.name, given),)
    return found or _marks(message)


def _is_echo(message: Message, thread: Thread) -> bool:
    return not thread.replied.isdisjoint(_sought_marks(message))


def _is_unrecorded(message: Message, thread: Thread) -> bool:
    found = _sought_marks(message)
    return bool(found) and thread.replied.isdisjoint(found)


def _adds_calls(message: Message, last: Exchange) -> bool:
    """A framework that parses calls out of the reply's text restates them as real ones."""
    return bool(message.calls) and not any(reply.calls for reply in last.reply)
