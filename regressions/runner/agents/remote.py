"""An agent behind a URL."""

from typing import Any

from attribution import endpoints
from ingest.values import Json
from regressions.runner.agents.protocol import AgentError, BusyError, Reply, as_reply


class RemoteAgent:
    """Takes the request as a JSON body, and answers with an assistant message."""

    def __init__(self, endpoint: endpoints.Endpoint) -> None:
        self._endpoint = endpoint

    def reply(self, request: Json) -> Reply:
        return as_reply(self._post(request))

    def close(self) -> None:
        self._endpoint.close()

    def _post(self, body: Json) -> Any:
        try:
            return self._endpoint.post(body)
        except endpoints.BusyError as error:
            raise BusyError(str(error), error.retry_after) from error
        except endpoints.EndpointError as error:
            raise AgentError(str(error)) from error
