"""Sending results, and a request for the gate's decision, to a workbench."""

import os
from contextlib import closing

from msgspec.structs import replace

from attribution.endpoints import Endpoint, EndpointError
from ingest.values import Json, as_dict
from regressions.gate import Waiver
from regressions.runner.agents import SetupError, checked_key, checked_url
from regressions.runner.results import CaseResult

TIMEOUT_SECONDS = 60


class Workbench:
    """Each method gives what was stored, with its `id` and `url`, or raises `EndpointError`."""

    def __init__(self) -> None:
        url, self._token = os.environ.get("FIRSTFAULT_URL", "").strip(), checked_key("FIRSTFAULT_TOKEN")
        if not url or not self._token:
            raise SetupError("--send needs FIRSTFAULT_URL, and a token with the `ci` scope in FIRSTFAULT_TOKEN")
        self._url = checked_url(url, "FIRSTFAULT_URL").rstrip("/")

    def send_results(self, results: list[CaseResult], agent_version: str) -> Json:
        # The workbench keeps neither titles nor actions, and refuses a NUL, which an agent may have printed.
        lines = [
            replace(result, title=None, actions=[], reason=result.reason and result.reason.replace("\x00", ""))
            for result in results
        ]
        return self._post("results", {"agent_version": agent_version, "results": lines})

    def send_gate(self, results: Json, baseline: Json, tier: int, waiver: Waiver | None) -> Json:
        return self._post(
            "gates", {"results": results["id"], "baseline": baseline["id"], "tier": tier, "waiver": waiver}
        )

    def _post(self, path: str, body: Json) -> Json:
        with closing(Endpoint(f"{self._url}/api/{path}/", self._token, TIMEOUT_SECONDS)) as endpoint:
            stored = as_dict(endpoint.post(body))
        if not stored.keys() >= {"id", "url"}:
            raise EndpointError("answered with something other than the stored results")
        return stored
