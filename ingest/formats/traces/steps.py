"""Writing a trace's model calls and tool spans as steps and turns."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from ingest.building import RunBuilder
from ingest.formats.traces.pack import Key, ModelUse, ToolUse
from ingest.formats.traces.pairing import Pairing, arguments
from ingest.formats.traces.recorded import moment
from ingest.formats.traces.run_facts import milliseconds
from ingest.formats.traces.threads import Exchange, Thread
from ingest.formats.traces.tree import Node
from ingest.formats.traces.unpacking import Contents
from ingest.messages.model import Message
from ingest.trajectory import AGENT, ENVIRONMENT, MAIN_THREAD, PERSON, Call, Run, Step, Turn
from ingest.values import as_text


class _Piece(NamedTuple):
    """A message, a turn without content (no message), or a tool span that nothing asked for (no exchange)."""

    time: int
    thread: Thread
    node: Node
    exchange: Exchange | None = None
    message: Message | None = None
    turn: Turn | None = None
    # The tool span of each of the message's calls.
    runs: tuple[Node | None, ...] = ()


class StepWriter:
    def __init__(self, run: Run, contents: Contents, pairing: Pairing) -> None:
        self._run, self._contents, self._pairing = run, contents, pairing
        self._builder = RunBuilder(run)
        self._toolsets: dict[Key | None, int | None] = {}
        self._last_turns: dict[Thread, int | None] = {}
        self._ran: list[tuple[Step, Node]] = []

    def add_task(self, message: Message, time: int) -> None:
        self._run.steps.append(Step(kind="user", text=message.text, actor=PERSON, started_at=moment(time)))

    def add_answer(self, message: Message) -> None:
        last = self._run.steps[-1] if self._run.steps else None
        if last and last.kind == "model" and last.turn is not None and self._run.turns[last.turn].error is None:
            last.kind, last.text = "message", message.text
        else:
            self._run.steps.append(Step(kind="message", text=message.text, media=message.media))

    def write(self, exchanges: list[Exchange], tools: dict[Node, Thread]) -> None:
        pieces = [_Piece(node.span.start, tools[node], node) for node in self._pairing.unasked]
        pieces += [piece for exchange in exchanges for piece in self._pieces(exchange)]
        # On a tie the tool goes first: it can take less than a clock's tick, and a model call cannot.
        for piece in sorted(pieces, key=lambda piece: (piece.time, piece.exchange is not None or not piece.time)):
            self._write(piece)
        for step, node in self._ran:
            self._add_run(step, node)

    def _pieces(self, exchange: Exchange) -> Iterator[_Piece]:
        node, thread, places = exchange.node, exchange.thread, count()
        time = node.span.start

        def runs(message: Message) -> tuple[Node | None, ...]:
            return tuple([self._pairing.spans.get((exchange, next(places))) for _ in message.calls])

        told = [(message, runs(message)) for message in exchange.told]
        if exchange.previous is None and not any(any(ran) for _, ran in told):
            told = _with_earlier_turns_as_context(told)
        for message, ran in [*((prompt, ()) for prompt in self._prompts(exchange)), *told]:
            yield _Piece(time, thread, node, exchange, message, None, ran)
        turn = self._turn(node)
        if not exchange.reply:
            yield _Piece(time, thread, node, exchange, None, turn)
        if node.span.kind == "model":
            yield from (_Piece(time, thread, node, exchange, reply, turn, runs(reply)) for reply in exchange.reply)
            return
        # An agent's span holds many turns, which only their tools place in time.
        idle_at = time
        for message in exchange.reply:
            ran = runs(message)
            spans = [tool.span for tool in ran if tool]
            is_answer = message is exchange.reply[-1] and not message.calls
            time = max(time, node.span.end if is_answer else min((span.start for span in spans), default=idle_at))
            idle_at = max([idle_at, *(span.end for span in spans)])
            yield _Piece(time, thread, node, exchange, message, turn, ran)
            if message.role == "assistant":
                turn = Turn(model=turn.model, provider=turn.provider, toolset=turn.toolset)

    def _prompts(self, exchange: Exchange) -> list[Message]:
        """A thread's first system prompt is its own; a later one is a step only when another agent takes over."""
        prompts, thread = self._run.system_prompts, exchange.thread
        if not exchange.system:
            return []
        prompts.setdefault(thread.name, exchange.system)
        if exchange.previous and exchange.previous.system not in ("", exchange.system):
            is_handoff = exchange.previous.node.actor != exchange.node.actor
            return [Message(role="system", text=exchange.system)] if is_handoff else []
        return []

    def _turn(self, node: Node) -> Turn:
        span, use = node.span, node.span.model or ModelUse()
        tools = use.tools
        if tools is None and node.agent and node.agent.span.model:
            tools = node.agent.span.model.tools
        if tools not in self._toolsets:
            self._toolsets[tools] = self._builder.toolset(self._contents.tools(tools))
        is_call = span.kind == "model"
        return Turn(
            provider=use.provider,
            model=use.model,
            toolset=self._toolsets[tools],
            input_tokens=use.input_tokens,
            cached_tokens=use.cached_tokens,
            output_tokens=use.output_tokens,
            cost_usd=use.cost_usd,
            started_at=moment(span.start),
            duration_ms=milliseconds(span.start, span.end) if is_call else None,
            stop_reason=use.stop_reason,
            error=(span.error or span.error_type or "error") if is_call and span.error is not None else None,
            purpose=use.purpose,
        )

    def _write(self, piece: _Piece) -> None:
        steps, thread, actor = self._run.steps, piece.thread, piece.node.actor
        if piece.message:
            self._write_message(piece, piece.message)
        elif piece.turn:
            self._run.turns.append(turn := piece.turn)
            self._last_turns[thread] = len(self._run.turns) - 1
            step = Step(kind="model", actor=actor or AGENT, thread=thread.name, turn=self._last_turns[thread])
            step.started_at, step.duration_ms = turn.started_at, turn.duration_ms
            if piece.node.span.kind == "model":
                steps.append(step)
        else:
            use = piece.node.span.tool or ToolUse()
            call = Call(name=piece.node.span.name, id=use.id)
            call.arguments = arguments(self._contents.text(use.arguments))
            turn_index = self._last_turns.get(thread)
            steps.append(Step(kind="tool", actor=actor or AGENT, call=call, thread=thread.name, turn=turn_index))
            self._ran.append((steps[-1], piece.node))

    def _write_message(self, piece: _Piece, message: Message) -> None:
        steps, thread = self._run.steps, piece.thread
        name = message.name
        if message.role == "assistant":
            name = piece.node.actor or name
        elif message.role == "user" and thread.name != MAIN_THREAD:
            # Outside the main thread, it is a program that speaks as the user.
            name = ENVIRONMENT
        at = piece.turn.started_at if piece.turn and piece.time == piece.node.span.start else moment(piece.time)
        turn = piece.turn if message.role == "assistant" else None
        message = replace(message, name=name, at=at, joins_turn=True)
        self._builder.add(message, turn=turn, thread=thread.name)
        if turn and steps:
            self._last_turns[thread] = steps[-1].turn
        if piece.runs:
            self._ran += [
                (step, node) for step, node in zip(steps[-len(piece.runs) :], piece.runs, strict=True) if node
            ]

    def _add_run(self, step: Step, node: Node) -> None:
        """The history has the result as the model saw it; the span has the rest."""
        span, use, call = node.span, node.span.tool, step.call
        if not (use and call):
            return
        step.started_at, step.duration_ms = moment(span.start), milliseconds(span.start, span.end)
        if call.result is None:
            call.result = self._contents.text(use.result)
        if span.error is not None or use.failed:
            call.state, call.error_code = "failed", span.error_type or None
            call.result = call.result or span.error or None
        elif call.malformed or call.arguments is None:
            # The tool took them, so it was the record that cut them off, or the tool takes free text.
            given = arguments(self._contents.text(use.arguments))
            call.arguments = given if isinstance(given, dict) else call.arguments or given
            call.malformed = False


def _with_earlier_turns_as_context(
    told: list[tuple[Message, tuple[Node | None, ...]]],
) -> list[tuple[Message, tuple[Node | None, ...]]]:
    """Calls made before the user's latest message belong to earlier traces, so here they are only context."""
    asked = [place for place, (message, _) in enumerate(told) if message.role == "user" and message.text]
    end = asked[-1] if asked else 0
    if not any(message.calls for message, _ in told[:end]):
        return told
    return [(_as_context(message), ()) for message, _ in told[:end]] + told[end:]


def _as_context(message: Message) -> Message:
    if message.role in ("user", "system") and not message.results:
        return message
    lines = [f"Earlier result: {result.text}" for result in message.results]
    lines += [f"Earlier {message.role} message: {message.text}"] if message.text else []
    lines += [f"Earlier call: {call.name} {as_text(call.arguments)}" for call in message.calls]
    return Message(role="user", name=ENVIRONMENT, text="\n".join(lines), media=message.media)
