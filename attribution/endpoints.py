"""Posting JSON to a model, an agent or a workbench: deadlines, rate limits, and the providers' addresses and keys."""

import random
import time
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec

from ingest.redaction import redact
from ingest.values import Json, as_dict, as_float, as_text

Provider = Literal["openai", "anthropic"]

ANTHROPIC_VERSION = "2023-06-01"
# 529 is Anthropic's "overloaded".
BUSY_STATUSES = (429, 502, 503, 504, 529)
MAX_ANSWER_BYTES = 64 * 2**20
MAX_WAIT_SECONDS = 60
# More is read than is shown, so that a secret that straddles the cut is recognised.
BODY_READ, BODY_SHOWN = 8000, 300


class EndpointError(Exception):
    """No answer. The message completes a sentence whose subject is the endpoint."""

    def __init__(self, problem: str, status: int | None = None, body: str = "") -> None:
        super().__init__(f"{problem}: {body}" if body else problem)
        # The body may echo the request, so `problem` is the part that is safe to keep.
        self.problem, self.status, self.body = problem, status, body


class UnreachableError(EndpointError):
    """The request never arrived."""


class BusyError(EndpointError):
    """A rate limit or an overload, which waiting may cure."""

    retry_after: float | None = None

    def wait(self, earlier_tries: int) -> float:
        return seconds_to_wait(self.retry_after, earlier_tries)


class Endpoint:
    """Redirects are not followed, so a key goes only where it was sent."""

    def __init__(self, url: str, key: str, timeout: float, headers: dict[str, str] | None = None) -> None:
        """With no `headers`, the key is a bearer token."""
        # Imported late: the client is slow to load.
        import httpx2

        if headers is None:
            headers = {"authorization": f"Bearer {key}"} if key else {}
        self._url, self._key, self._timeout = url, key, timeout
        self._client = httpx2.Client(
            headers={"content-type": "application/json", **headers},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None),
        )

    def post(self, body: Json) -> Any:
        import httpx2

        deadline = time.monotonic() + self._timeout
        content = bytearray()
        try:
            with self._client.stream("POST", self._url, content=msgspec.json.encode(body)) as response:
                # The client's timeout is for each read, so a trickle would outlast it.
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("deadline")
                    if len(content) > MAX_ANSWER_BYTES:
                        raise EndpointError(f"answered with more than {MAX_ANSWER_BYTES // 2**20} MB")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
            raise UnreachableError(f"could not be reached: {self._shown(str(error))}") from error
        except httpx2.TimeoutException as error:
            raise EndpointError(f"did not answer within {self._timeout:g} s") from error
        except httpx2.HTTPError as error:
            raise EndpointError(f"broke off its answer ({type(error).__name__})") from error
        if response.is_success:
            return self._decoded(content)
        status = response.status_code
        refusal = (BusyError if status in BUSY_STATUSES else EndpointError)(
            f"answered HTTP {status}", status, self._shown(content.decode(errors="replace"))
        )
        if isinstance(refusal, BusyError):
            refusal.retry_after = as_float(response.headers.get("retry-after"))
        raise refusal

    def close(self) -> None:
        self._client.close()

    def _decoded(self, content: bytearray) -> Any:
        try:
            answer = msgspec.json.decode(content.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            shown = self._shown(content.decode(errors="replace"))
            raise EndpointError("answered with something other than one JSON message", body=shown) from error
        # A gateway that loses its provider midway still answers 200.
        if reported := as_dict(answer).get("error"):
            raise EndpointError("answered with an error", body=self._shown(as_text(reported)))
        return answer

    def _shown(self, text: str) -> str:
        """Servers echo a key that they refuse."""
        text = text.replace(self._key, "[key]") if self._key else text
        return " ".join(redact(text[:BODY_READ]).replace("\0", "").split())[:BODY_SHOWN]


def provider_endpoint(provider: Provider, base_url: str, key: str, timeout: float) -> Endpoint:
    base_url = base_url.rstrip("/")
    if provider == "openai":
        return Endpoint(f"{base_url}/chat/completions", key, timeout)
    headers = {"anthropic-version": ANTHROPIC_VERSION} | ({"x-api-key": key} if key else {})
    return Endpoint(f"{base_url.removesuffix('/v1')}/v1/messages", key, timeout, headers)


def seconds_to_wait(retry_after: float | None, earlier_tries: int) -> float:
    """Spread out, so that concurrent callers do not come back all at once."""
    wait = 2**earlier_tries * random.uniform(0.5, 1) if retry_after is None else retry_after
    return float(min(max(wait, 0), MAX_WAIT_SECONDS))


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def fits_a_header(key: str) -> bool:
    return key.isascii() and key.isprintable()
