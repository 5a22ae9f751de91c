"""What a provider's response says of its model call: model, tokens, cost and why it stopped."""

from typing import Any

from ingest.trajectory import Turn
from ingest.values import Json, as_dict, as_float, as_int, as_name, as_text, first, optional_time

INPUT_KEYS = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokens")
OUTPUT_KEYS = ("completion_tokens", "output_tokens", "outputTokens", "completionTokens")
CACHED_KEYS = (
    "cached_tokens", "cache_read_input_tokens", "cached_input_tokens", "input_tokens_cache_read", "cache_read_tokens",
    "cachedInputTokens", "prompt_cache_hit_tokens",
)  # fmt: skip
# Anthropic and Inspect leave these out of `input_tokens`.
UNCOUNTED_KEYS = (
    "cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens_cache_read", "input_tokens_cache_write",
)  # fmt: skip


def turn(response: Json) -> Turn:
    """Read a Chat Completions, Responses or Anthropic response, or a logged message that carries the same keys."""
    choices = response.get("choices")
    choice = as_dict(choices[0]) if isinstance(choices, list) and choices else response
    error = response.get("error")
    found = from_usage(first(response, "usage", "totalUsage"))
    found.provider, found.model = as_name(response.get("provider")), as_name(response.get("model"))
    found.cost_usd = as_float(response.get("cost")) if found.cost_usd is None else found.cost_usd
    found.started_at = optional_time(first(response, "created", "created_at"))
    found.stop_reason = as_name(
        first(choice, "finish_reason", "stop_reason", "finishReason")
        or as_dict(response.get("incomplete_details")).get("reason")
    )
    found.error = as_text(as_dict(error).get("message", error)) if error else None
    return found


def from_usage(raw: Any) -> Turn:
    """A turn that holds only tokens and cost."""
    usage = as_dict(raw)
    if not usage:
        return Turn()
    details = as_dict(first(usage, "prompt_tokens_details", "input_tokens_details"))
    input_tokens = as_int(first(usage, *INPUT_KEYS))
    if input_tokens is not None and "prompt_tokens" not in usage:
        input_tokens += sum(as_int(usage[key]) or 0 for key in UNCOUNTED_KEYS if key in usage)
    return Turn(
        input_tokens=input_tokens,
        cached_tokens=as_int(first(usage | details, *CACHED_KEYS)),
        output_tokens=as_int(first(usage, *OUTPUT_KEYS)),
        cost_usd=as_float(first(usage, "cost", "cost_usd", "total_cost")),
    )
