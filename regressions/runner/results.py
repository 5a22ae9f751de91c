"""The one result type behind every report, the results file and the gate."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Figure = Annotated[float, Meta(ge=0, le=1e15)]
# What a reader is told of a case.
Standing = Literal["pass", "fail", "error", "known failing", "now passing"]


class ResultsError(ValueError):
    """A results file that cannot be used. The message names the line."""


class CaseResult(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One line of a results file. Other tools write these too, so None means "not said" and unknown keys are let be."""

    id: Annotated[str, Meta(min_length=1)]
    verdict: Literal["pass", "fail", "error"]
    reason: str | None = None
    title: str | None = None
    kind: str | None = None
    family: str | None = None
    critical: bool | None = None
    safety: bool | None = None
    interactive: bool | None = None
    known_failing: bool | None = None
    # Means over the attempts that were graded.
    cost_usd: Figure | None = None
    first_token_ms: Figure | None = None
    latency_ms: Figure | None = None
    input_tokens: Figure | None = None
    output_tokens: Figure | None = None
    attempts: int | None = None
    passes: int | None = None
    # Some attempts passed and some failed.
    flaky: bool = False
    decided_by: str | None = None
    actions: list[str] = []
    case_version: int | None = None
    case_digest: str | None = None
    suite_version: str | None = None

    @property
    def standing(self) -> Standing:
        if self.known_failing and self.verdict != "error":
            return "now passing" if self.verdict == "pass" else "known failing"
        return self.verdict

    @property
    def is_red(self) -> bool:
        return self.standing in ("fail", "error")


def standings(results: Iterable[CaseResult]) -> Counter[Standing]:
    return Counter(result.standing for result in results)


def read_results(content: bytes) -> list[CaseResult]:
    """Read JSON Lines, in any encoding that JSON allows: a PowerShell redirection writes UTF-16."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise ResultsError("the file is not UTF-8 text") from error
    results: dict[str, CaseResult] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            result = msgspec.json.decode(line, type=CaseResult)
        except msgspec.ValidationError as error:
            raise ResultsError(f"line {number}: {error}") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise ResultsError(f"line {number}: {error}; each line must be one JSON object") from error
        if results.setdefault(result.id, result) is not result:
            raise ResultsError(f"line {number}: the case `{result.id[:200]}` has a result already")
    if not results:
        raise ResultsError("it holds no results")
    return list(results.values())
