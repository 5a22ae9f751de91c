"""What each tracing convention calls the same thing. The first key that a span has wins."""

from ingest.formats.traces.pack import Kind

# `openinference.span.kind` comes first, since Langfuse and LangSmith records are also given their kind under it.
KIND_KEYS = (
    "openinference.span.kind", "ai.operationId", "gen_ai.operation.name", "langfuse.observation.type",
    "langsmith.span.kind", "gen_ai.span.kind", "traceloop.span.kind", "llm.request.type",
)  # fmt: skip
_KIND_WORDS: dict[Kind, tuple[str, ...]] = {
    "model": (
        "llm", "chat", "chat_model", "generation", "generate_content", "text_completion", "completion", "call_llm",
        "ai.generatetext.dogenerate", "ai.streamtext.dostream", "ai.generateobject.dogenerate",
        "ai.streamobject.dostream",
    ),
    "tool": ("tool", "execute_tool", "ai.toolcall"),
    "agent": ("agent", "invoke_agent"),
    "chain": (
        "chain", "workflow", "invoke_workflow", "task", "create_agent", "retriever", "retrieval", "reranker", "rerank",
        "embedding", "embeddings", "guardrail", "evaluator", "prompt", "parser", "handoff", "agent_handoff",
        "execute_event_loop_cycle", "ai.generatetext", "ai.streamtext", "ai.generateobject", "ai.streamobject",
        "ai.embed", "ai.embed.doembed", "ai.embedmany", "ai.embedmany.doembed",
    ),
}  # fmt: skip
KINDS: dict[str, Kind] = {word: kind for kind, words in _KIND_WORDS.items() for word in words}
# For a span that names no kind, or lost it to the attribute limit.
TELLING_KEYS: dict[Kind, tuple[str, ...]] = {
    "tool": ("gen_ai.tool.name", "tool.name", "ai.toolCall.name"),
    "agent": ("pydantic_ai.all_messages", "all_messages_events"),
    "model": (
        "gen_ai.request.model", "gen_ai.response.model", "llm.model_name", "llm.token_count.prompt",
        "llm.output_messages.0.message.role", "gen_ai.completion.0.role", "gen_ai.output.messages",
    ),
}  # fmt: skip
# Google's ADK adds a span under this name that repeats the results of parallel calls.
SUMMARY_TOOLS = ("(merged tools)", "(merged)")
# What instrumentors write in place of content that is hidden or absent.
HIDDEN = ("__REDACTED__", "<not specified>", "<not serializable>")

_INPUT = (
    "input.value", "langfuse.observation.input", "traceloop.entity.input", "gen_ai.prompt",
)  # fmt: skip
_OUTPUT = (
    "output.value", "langfuse.observation.output", "traceloop.entity.output",
    "gen_ai.completion", "gen_ai.output",
)  # fmt: skip
REQUEST = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "ai.prompt", *_INPUT)
REPLY = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", *_OUTPUT, "final_result")
SYSTEM = ("gen_ai.system_instructions",)
TOOLS = ("gen_ai.tool.definitions", "ai.prompt.tools", "gen_ai.request.tools")
VERCEL_TEXT = ("ai.response.text", "ai.response.object", "ai.result.text", "ai.result.object")
VERCEL_CALLS = ("ai.response.toolCalls", "ai.result.toolCalls")

TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
TOOL_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
TOOL_ARGUMENTS = (
    "gen_ai.tool.call.arguments", "ai.toolCall.args", "ai.toolCall.input", "gcp.vertex.agent.tool_call_args",
    "gen_ai.tool.args", "gen_ai.tool.input", "tool_arguments", *_INPUT,
)  # fmt: skip
TOOL_RESULT = (
    "gen_ai.tool.call.result", "ai.toolCall.result", "ai.toolCall.output", "gcp.vertex.agent.tool_response",
    "gen_ai.tool.output", "tool_response", *_OUTPUT,
)  # fmt: skip

AGENT_NAME = ("gen_ai.agent.name", "agent.name", "agent_name", "graph.node.id", "metadata.lc_agent_name")
MODEL = (
    "gen_ai.response.model", "llm.model_name", "ai.response.model", "gen_ai.request.model", "ai.model.id",
    "langfuse.observation.model.name", "metadata.ls_model_name",
)  # fmt: skip
PROVIDER = (
    "gen_ai.provider.name", "llm.provider", "llm.system", "gen_ai.system", "ai.model.provider", "metadata.ls_provider",
)  # fmt: skip
INPUT_TOKENS = (
    "gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens", "ai.usage.inputTokens",
    "ai.usage.promptTokens",
)  # fmt: skip
OUTPUT_TOKENS = (
    "gen_ai.usage.output_tokens", "llm.token_count.completion", "gen_ai.usage.completion_tokens",
    "ai.usage.outputTokens", "ai.usage.completionTokens",
)  # fmt: skip
CACHED_TOKENS = (
    "gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read",
    "gen_ai.usage.cache_read_input_tokens", "gen_ai.usage.input_tokens.cached", "gen_ai.usage.cached_tokens",
    "gen_ai.usage.details.cache_read_tokens", "ai.usage.cachedInputTokens",
)  # fmt: skip
COST = ("gen_ai.usage.cost", "llm.cost.total", "operation.cost", "gen_ai.usage.total_cost", "gen_ai.cost.total_cost")
COST_PARTS = ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost", "llm.cost.prompt", "llm.cost.completion")
STOP_REASON = (
    "gen_ai.response.finish_reasons", "llm.finish_reason", "gen_ai.completion.0.finish_reason",
    "ai.response.finishReason", "llm.response.finish_reason",
)  # fmt: skip
RESPONSE_ID = ("gen_ai.response.id", "ai.response.id")
PURPOSE = ("firstfault.purpose", "ai.telemetry.functionId", "metadata.langgraph_node")
FIRST_TOKEN_EVENTS = ("First Token Stream Event", "ai.stream.firstChunk", "new_token", "llm.content.completion.chunk")

# Where applications put their own keys. OpenInference, Langfuse and LangSmith hold an object, read as `metadata.*`.
_METADATA_PREFIXES = (
    "metadata.", "ai.telemetry.metadata.", "traceloop.association.properties.", "langsmith.metadata.",
    "langfuse.trace.metadata.",
)  # fmt: skip


def _keys(own: str, metadata: tuple[str, ...], *standard: str) -> tuple[str, ...]:
    chosen = (prefix + name for name in (f"firstfault.{own}", *metadata) for prefix in _METADATA_PREFIXES)
    return (f"firstfault.{own}", *chosen, *standard)


# By field of the run. They are read from any span, and from its resource.
RUN_FACTS = {
    "version": _keys(
        "version", ("agent_version",), "gen_ai.agent.version", "langfuse.version", "langfuse.release",
        "service.version", "metadata.revision_id",
    ),
    "family": _keys("family", ("task_family", "task_type")),
    "task_id": _keys("task_id", ("task_id",)),
    "session": (
        "firstfault.session", "gen_ai.conversation.id", "session.id", "langfuse.session.id",
        "gcp.vertex.agent.session_id", *_keys("session", ("session_id", "sessionId", "thread_id", "conversation_id")),
    ),
    "environment": _keys(
        "environment", ("environment",), "deployment.environment.name", "deployment.environment",
        "langfuse.environment",
    ),
    "trigger": _keys("trigger", ()),
    "outcome": _keys("outcome", ()),
}  # fmt: skip
LABELS = ("service.name",)
FACT_KEYS = frozenset(LABELS).union(*RUN_FACTS.values())
