"""Folding a streamed response back into the response that it would have been."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ingest.messages.openai import join_call_fragments
from ingest.messages.parts import part_type
from ingest.values import Json, as_dict, as_int, as_list, as_text, first, parsed

ANTHROPIC_EVENTS = ("message_start", "message_delta", "message_stop", "content_block_", "ping")
CHAT_TEXT_KEYS = ("content", "refusal", "reasoning_content", "reasoning")
# A delta's key, and the key of the block that it extends.
BLOCK_TEXT_KEYS = {"text": "text", "thinking": "thinking", "partial_json": "input"}


def is_chunk(record: Json) -> bool:
    choices = as_list(record.get("choices"))
    return (
        record.get("object") == "chat.completion.chunk"
        or bool(choices and "delta" in as_dict(choices[0]))
        or part_type(record).startswith((*ANTHROPIC_EVENTS, "response."))
    )


def starts_response(chunk: Json, previous: Json) -> bool:
    has_new_id = bool(previous.get("id")) and chunk.get("id") not in (None, "", previous["id"])
    return has_new_id or part_type(chunk) in ("message_start", "response.created")


def whole_response(body: Any) -> Json:
    """A response body, which may be JSON text, a list of chunks or server-sent events."""
    body = parsed(body)
    if isinstance(body, str):
        events = [parsed(line[5:].strip()) for line in body.split("\n") if line.startswith("data:")]
        if not events:
            return {"role": "assistant", "content": body} if body else {}
        body = events
    if not isinstance(body, list):
        return as_dict(body)
    chunks = [chunk for chunk in body if isinstance(chunk, dict)]
    if not any(map(is_chunk, chunks)):
        return {"output": chunks}
    if any("choices" in chunk for chunk in chunks):
        return _fold_chat(chunks)
    if any(part_type(chunk).startswith("response.") for chunk in chunks):
        return _fold_responses(chunks)
    return _fold_anthropic(chunks)


def _fold_chat(chunks: Iterable[Json]) -> Json:
    response: Json = {}
    fragments: list[Json] = []
    texts, finish_reason = defaultdict(list), None
    for chunk in chunks:
        response |= {key: value for key, value in chunk.items() if value}
        for choice in map(as_dict, as_list(chunk.get("choices"))):
            if choice.get("index"):
                continue
            delta, finish_reason = as_dict(choice.get("delta")), choice.get("finish_reason") or finish_reason
            for key in CHAT_TEXT_KEYS:
                texts[key].append(as_text(delta.get(key)))
            fragments += map(as_dict, as_list(delta.get("tool_calls")))
            if function := delta.get("function_call"):
                fragments.append({"index": 0, "function": function})
    message = {key: "".join(pieces) for key, pieces in texts.items()} | {"tool_calls": join_call_fragments(fragments)}
    return response | {"choices": [{"message": message, "finish_reason": finish_reason}]}


def _fold_responses(events: list[Json]) -> Json:
    response = next((as_dict(event["response"]) for event in reversed(events) if "response" in event), {})
    done = [event.get("item") for event in events if part_type(event) == "response.output_item.done"]
    return response | {"output": response.get("output") or done}


def _fold_anthropic(events: Iterable[Json]) -> Json:
    response: Json = {"role": "assistant"}
    blocks: dict[int | None, Json] = {}
    pieces = defaultdict(list)
    for event in events:
        kind, index, delta = part_type(event), as_int(event.get("index")), as_dict(event.get("delta"))
        if kind == "message_start":
            response |= as_dict(event.get("message"))
        elif kind == "content_block_start":
            blocks[index] = dict(as_dict(event.get("content_block")))
        elif kind == "content_block_delta" and index in blocks:
            for key in delta.keys() & BLOCK_TEXT_KEYS.keys():
                pieces[index, BLOCK_TEXT_KEYS[key]].append(as_text(delta[key]))
        elif kind == "message_delta":
            counted = {key: count for key, count in as_dict(event.get("usage")).items() if count is not None}
            response |= delta | {"usage": as_dict(response.get("usage")) | counted}
        elif kind == "error":
            response["error"] = first(event, "error", "type")
    for (index, key), texts in pieces.items():
        blocks[index][key] = "".join(texts)
    return response | {"content": list(blocks.values())}
