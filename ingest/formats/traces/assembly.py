"""From a trace's packs to its run, the same whatever the order, batching or repetition of the spans."""

from collections.abc import Iterable

from ingest.formats.traces import run_facts
from ingest.formats.traces.pack import Pack
from ingest.formats.traces.pairing import Pairing
from ingest.formats.traces.steps import StepWriter
from ingest.formats.traces.threads import Exchange, Thread, Threads
from ingest.formats.traces.tree import Node, arrange
from ingest.formats.traces.unpacking import Contents
from ingest.messages.model import Message
from ingest.plausibility import forget_impossible
from ingest.trajectory import MAIN_THREAD, Run


def assemble(packs: Iterable[Pack]) -> Run:
    """The packs are of one trace, and there is at least one."""
    listed = list(packs)
    contents = Contents(listed)
    nodes = arrange((span for pack in listed for span in pack.spans), contents)
    # The outermost spans with content hold the task and the answer. With no model spans, they are all there is.
    frames = [node for node in nodes if _is_frame(node)]
    calls = {node for node in nodes if node.span.kind == "model"}
    speakers = calls or set(frames) or {node for node in nodes if _has_only_totals(node)}
    threads = Threads(contents)
    exchanges: list[Exchange] = []
    tools: dict[Node, Thread] = {}
    for node in nodes:
        if node in speakers:
            exchanges.append(threads.add(node))
        elif node.span.kind == "tool":
            tools[node] = threads.of_tool_span(node)
    threads.name()
    run = Run(id=listed[0].trace_id, format=min(pack.format for pack in listed))
    writer = StepWriter(run, contents, Pairing(exchanges, list(tools), contents))
    if calls and frames:
        _complete(exchanges, frames, writer, contents)
    writer.write(exchanges, tools)
    if calls and frames and (answer := _unheard_answer(exchanges, frames[-1], contents)):
        writer.add_answer(answer)
    run_facts.describe(run, nodes, contents)
    forget_impossible(run)
    return run


def _is_frame(node: Node) -> bool:
    span = node.span
    return span.kind != "model" and not node.is_framed and node.tool is None and bool(span.inputs or span.outputs)


def _has_only_totals(node: Node) -> bool:
    use = node.span.model
    return node.span.kind == "agent" and not (node.agent or node.tool) and bool(use and (use.model or use.input_tokens))


def _complete(exchanges: list[Exchange], frames: list[Node], writer: StepWriter, contents: Contents) -> None:
    """Take the task and the system prompt from the outermost span, where the model spans lack them."""
    main = [exchange for exchange in exchanges if exchange.thread.name == MAIN_THREAD]
    inputs = contents.messages(frames[0].span.inputs)
    if not any(message.role == "user" for exchange in main for message in exchange.told):
        for task in [message for message in inputs if message.role == "user"][-1:]:
            writer.add_task(task, frames[0].span.start)
    if main and not main[0].system:
        main[0].system = "\n\n".join(message.text for message in inputs if message.role == "system")


def _unheard_answer(exchanges: list[Exchange], frame: Node, contents: Contents) -> Message | None:
    """The outermost span's answer, when the last model call has no reply on record."""
    last = next((exchange for exchange in reversed(exchanges) if exchange.thread.tool is None), None)
    outputs = contents.messages(frame.span.outputs)
    if (last and last.reply) or not outputs or outputs[-1].role != "assistant" or outputs[-1].calls:
        return None
    return outputs[-1]
