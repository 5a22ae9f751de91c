"""A trace's spans in order, each model call and tool call once, however many instrumentors recorded it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from typing import TypeVar

import msgspec

from ingest.formats.traces.pack import ModelUse, Span, ToolUse
from ingest.formats.traces.unpacking import Contents
from ingest.messages.model import Message

Use = TypeVar("Use", ModelUse, ToolUse)
# Two records of one call start together, so only this many earlier calls are compared with each.
_NEIGHBOURS = 16


class Node(msgspec.Struct, eq=False):
    """A span and its place among the others."""

    span: Span
    depth: int = 0
    is_top: bool = True
    # The nearest tool call and the nearest agent that it runs inside.
    tool: "Node | None" = None
    agent: "Node | None" = None
    # The nearest model or tool span above it, with no agent between them.
    wrapper: "Node | None" = None
    # Whether a span above it has an input or an output of its own.
    is_framed: bool = False

    @property
    def actor(self) -> str:
        named = self.span.agent or (self.agent.span.agent if self.agent else "")
        return named or (self.tool.span.name if self.tool else "")


def arrange(spans: Iterable[Span], contents: Contents) -> list[Node]:
    """Every span once, by time. The nodes hold copies, so the packs are left as they were."""
    by_id: dict[bytes, Span] = {}
    for span in spans:
        other = by_id.setdefault(span.id, span)
        if other is not span and other != span:
            by_id[span.id] = max(other, span, key=contents.fullness)
    nodes = sorted(_linked(by_id), key=lambda node: (node.span.start, node.depth, node.span.end, node.span.id))
    _merge_nested(nodes)
    _merge_neighbours([node for node in nodes if node.span.kind == "model"], lambda a, b: _same_reply(a, b, contents))
    _merge_neighbours([node for node in nodes if node.span.kind == "tool"], _same_run)
    return nodes


def _linked(by_id: dict[bytes, Span]) -> list[Node]:
    children: dict[bytes, list[Span]] = defaultdict(list)
    for span in by_id.values():
        children[span.parent].append(span)
    nodes: dict[bytes, Node] = {}
    # After the true tops come spans whose parents form a loop, which is broken at its lowest id.
    for top in sorted(by_id.values(), key=lambda span: (span.parent in by_id, span.id)):
        waiting = [] if top.id in nodes else [Node(copy(top))]
        while waiting:
            node = waiting.pop()
            nodes[node.span.id] = node
            waiting += [_child(node, span) for span in children.get(node.span.id, ()) if span.id not in nodes]
    return list(nodes.values())


def _child(parent: Node, span: Span) -> Node:
    above = parent.span
    is_framed = parent.is_framed or bool(above.inputs or above.outputs)
    node = Node(copy(span), parent.depth + 1, False, parent.tool, parent.agent, parent.wrapper, is_framed)
    if above.kind == "agent":
        node.agent, node.wrapper = parent, None
    elif above.kind == "model":
        node.wrapper = parent
    elif above.kind == "tool":
        node.wrapper = parent
        # A second record of the same call is no deeper than the first.
        node.tool, node.agent = (parent.tool if _repeats_wrapper(parent) else parent), None
    if span.kind == "tool" and node.wrapper and _repeats_wrapper(node):
        node.agent = node.wrapper.agent
    return node


def _repeats_wrapper(node: Node) -> bool:
    inner, outer = node.span, node.wrapper.span if node.wrapper else None
    if not (outer and outer.tool and inner.tool):
        return False
    if inner.tool.id and outer.tool.id:
        return inner.tool.id == outer.tool.id
    return inner.name == outer.name


def _merge_nested(nodes: list[Node]) -> None:
    inner_calls: dict[Node, list[Node]] = defaultdict(list)
    for node in sorted((node for node in nodes if node.wrapper), key=lambda node: -node.depth):
        if node.span.kind == "tool" and node.wrapper and _repeats_wrapper(node):
            _absorb(node.wrapper.span, node.span)
        elif node.span.kind == "model" and node.wrapper and node.wrapper.span.kind == "model":
            inner_calls[node.wrapper].append(node)
    # Deepest first. A model span round one call is that call again; round several, it only holds their totals.
    for outer in sorted(inner_calls, key=lambda node: -node.depth):
        calls = inner_calls[outer] = [call for inner in inner_calls[outer] for call in inner_calls.get(inner, [inner])]
        if len(calls) == 1:
            _absorb(calls[0].span, outer.span)
        outer.span.kind = "chain"


def _merge_neighbours(nodes: list[Node], is_same: Callable[[Span, Span], bool]) -> None:
    kept: list[Span] = []
    for span in (node.span for node in nodes):
        overlapping = (other for other in kept[-_NEIGHBOURS:] if span.start < other.end)
        if twin := next((other for other in overlapping if is_same(other, span)), None):
            # The later record is the one nearer to the provider.
            twin.inputs, span.inputs, twin.outputs, span.outputs = span.inputs, twin.inputs, span.outputs, twin.outputs
            _absorb(twin, span)
        else:
            kept.append(span)


def _same_reply(one: Span, other: Span, contents: Contents) -> bool:
    first, second = one.model or ModelUse(), other.model or ModelUse()
    if first.response_id and second.response_id and first.response_id == second.response_id:
        return True
    # One instrumentor names all its spans alike, and its overlapping calls are parallel ones.
    if one.name == other.name:
        return False
    replies = [_gist(contents.messages(span.outputs)) for span in (one, other)]
    if all(replies):
        return replies[0] == replies[1]
    tokens = first.input_tokens, first.output_tokens
    return all(tokens) and tokens == (second.input_tokens, second.output_tokens)


def _same_run(one: Span, other: Span) -> bool:
    if not (one.tool and other.tool and one.tool.id):
        return False
    is_inside = other.end <= one.end and other.parent != one.parent
    return is_inside and (one.name, one.tool.id) == (other.name, other.tool.id)


def _gist(reply: list[Message]) -> list[object]:
    """Without the ids of calls and the split into messages, on which instrumentors differ."""
    calls = [(call.name, call.arguments) for message in reply for call in message.calls]
    return [*calls] or [text for message in reply if (text := message.text.strip())]


def _absorb(kept: Span, twin: Span) -> None:
    kept.inputs = max(kept.inputs, twin.inputs, key=len)
    kept.outputs = kept.outputs or twin.outputs
    kept.agent = kept.agent or twin.agent
    kept.model, kept.tool = _filled(kept.model, twin.model), _filled(kept.tool, twin.tool)
    if kept.error is None and (kept.kind == "tool" or not kept.outputs):
        kept.error, kept.error_type = twin.error, twin.error_type
    twin.kind = "chain"


def _filled(kept: Use | None, twin: Use | None) -> Use | None:
    if kept is None or twin is None:
        return kept or twin
    pairs = zip(msgspec.structs.astuple(kept), msgspec.structs.astuple(twin), strict=True)
    return type(kept)(*(theirs if ours is None or ours == "" or ours is False else ours for ours, theirs in pairs))
