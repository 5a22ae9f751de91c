"""`openai:MODEL`: a model behind any Chat Completions API."""

from ingest.values import Json
from regressions.runner.agents.endpoint import Endpoint
from regressions.runner.agents.protocol import Reply, as_reply


class OpenAIAgent:
    def __init__(self, base_url: str, key: str, options: Json, timeout: float) -> None:
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self._endpoint = Endpoint(f"{base_url.rstrip('/')}/chat/completions", key, headers, timeout)
        self._options = options

    def reply(self, request: Json) -> Reply:
        body = self._options | {"messages": request["messages"]}
        # A history of code blocks ran without function calling.
        if request["tools"] and "call_fence" not in request:
            body["tools"] = request["tools"]
        return as_reply(self._endpoint.post(body))

    def close(self) -> None:
        self._endpoint.close()
