"""An agent behind a URL, and the transport that model agents share with it."""

import time
from typing import Any

import httpx2
import msgspec

from ingest.values import Json, as_float
from regressions.grading.wording import quote
from regressions.runner.agents.protocol import AgentError, BusyError, Reply, as_reply, decode_answer
from regressions.runner.processes import MAX_OUTPUT_BYTES

# 529 is Anthropic's "overloaded".
BUSY_STATUSES = (429, 502, 503, 504, 529)


class Endpoint:
    """Redirects are not followed, so a key goes only where the engineer sent it."""

    def __init__(self, url: str, key: str, headers: dict[str, str], timeout: float) -> None:
        self._url, self._key, self._timeout = url, key, timeout
        self._client = httpx2.Client(
            headers={"content-type": "application/json", **headers},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None),
        )

    def post(self, body: Json) -> Any:
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        try:
            with self._client.stream("POST", self._url, content=msgspec.json.encode(body)) as response:
                # The client's timeout is for each read, so a trickle would outlast it.
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("deadline")
                    if len(content) > MAX_OUTPUT_BYTES:
                        raise AgentError(f"answered with more than {MAX_OUTPUT_BYTES // 2**20} MB")
        except httpx2.TimeoutException as error:
            raise AgentError(f"did not answer within {self._timeout:g} s") from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise AgentError(f"could not be reached: {self._without_key(str(error))}") from error
        if response.is_success:
            return decode_answer(bytes(content))
        problem = f"answered HTTP {response.status_code}: {quote(self._without_key(content.decode(errors='replace')))}"
        if response.status_code in BUSY_STATUSES:
            raise BusyError(problem, as_float(response.headers.get("retry-after")))
        raise AgentError(problem)

    def close(self) -> None:
        self._client.close()

    def _without_key(self, text: str) -> str:
        """Servers echo a key that they refuse."""
        return text.replace(self._key, "[key]") if self._key else text


class EndpointAgent:
    """Takes the request as a JSON body, and answers with an assistant message."""

    def __init__(self, url: str, key: str, timeout: float) -> None:
        self._endpoint = Endpoint(url, key, {"authorization": f"Bearer {key}"} if key else {}, timeout)

    def reply(self, request: Json) -> Reply:
        return as_reply(self._endpoint.post(request))

    def close(self) -> None:
        self._endpoint.close()
