"""`openai:MODEL`: a model behind any Chat Completions API."""

from attribution.endpoints import Endpoint
from ingest.values import Json
from regressions.runner.agents.protocol import Reply, as_reply, functions_offered
from regressions.runner.agents.remote import RemoteAgent


class OpenAIAgent(RemoteAgent):
    def __init__(self, endpoint: Endpoint, options: Json) -> None:
        super().__init__(endpoint)
        self._options = options

    def reply(self, request: Json) -> Reply:
        body = self._options | {"messages": request["messages"]}
        if functions := functions_offered(request):
            body["tools"] = functions
        return as_reply(self._post(body))
