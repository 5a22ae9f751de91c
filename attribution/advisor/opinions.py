"""Getting the model's opinion of a run, and checking it against the run."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

import msgspec

from attribution.advisor import prompt
from attribution.categories import CategoryId
from attribution.endpoints import EndpointError
from attribution.screening import Screening
from ingest.trajectory import Run
from ingest.values import DECODER, Json, as_list, as_text, strings_in

# (instructions, question) to the answer's text.
Ask = Callable[[str, str], str]
Verdict = Literal["suggested", "abstained", "void", "malformed"]

MAX_CALLS = 4
# Left free for the answer, in tokens.
ANSWER_ROOM = 1000
# Shorter than this, a quote would be found in nearly any step.
SHORTEST_QUOTE_BYTES = 8
TEXT_KEPT = 1000
ANSWER_READ = 50_000
OBJECT_START = re.compile(r'\{\s*"(?:step|category|quote|confidence|reason|abstain|read)"')
OBJECTS_TRIED = 20
TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|too long|too many tokens|maximum.{0,30}(?:length|tokens)", re.I
)


class Opinion(msgspec.Struct, kw_only=True):
    verdict: Verdict
    step: int | None = None
    category: CategoryId | Literal[""] = ""
    evidence: str = ""
    # The model's own figure, which nothing has calibrated.
    confidence: float | None = None
    reason: str = ""


class _Claim(msgspec.Struct):
    step: int
    category: CategoryId
    quote: str
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    reason: str | None = None


def opinion_of(run: Run, screening: Screening, ask: Ask, context_tokens: int) -> Opinion:
    """The run must be redacted already. Raises `EndpointError`."""
    room = context_tokens - ANSWER_ROOM - prompt.tokens_in(prompt.INSTRUCTIONS + prompt.OFFER_TO_READ + prompt.REMINDER)
    wanted: list[int] = []
    reminder = ""
    for calls_left in reversed(range(MAX_CALLS)):
        record = prompt.record(run, screening, room, wanted)
        may_read = bool(calls_left) and not wanted
        try:
            fields = _last_object(ask(prompt.INSTRUCTIONS + prompt.OFFER_TO_READ * may_read + reminder, record))
        except EndpointError as error:
            if not (calls_left and _is_too_long(error)):
                raise
            room = prompt.tokens_in(record) // 2
            continue
        if may_read and (wanted := _steps_asked_for(fields, run)):
            continue
        if opinion := _checked(fields, run):
            return opinion
        if reminder:
            break
        reminder = prompt.REMINDER
    return Opinion(verdict="malformed")


def is_quoted(run: Run, number: int, quote: str) -> bool:
    """Whether the step holds these very words, however they are spaced."""
    if not (1 <= number <= len(run.steps) and (words := _spaced(quote))):
        return False
    step = run.step(number)
    texts = [step.text]
    if call := step.call:
        texts += [call.name, as_text(call.arguments), *strings_in(call.arguments), call.result or ""]
    is_telling = len(words.encode()) >= SHORTEST_QUOTE_BYTES
    return any(words in text if is_telling else words == text for text in map(_spaced, texts))


def _checked(fields: Json, run: Run) -> Opinion | None:
    if fields.get("abstain") is True:
        return Opinion(verdict="abstained", reason=_kept(as_text(fields.get("reason"))))
    try:
        claim = msgspec.convert(fields, _Claim, strict=False)
    except (msgspec.ValidationError, UnicodeEncodeError):
        return None
    if not is_quoted(run, claim.step, claim.quote):
        return Opinion(verdict="void")
    return Opinion(
        verdict="suggested",
        step=claim.step,
        category=claim.category,
        evidence=_kept(claim.quote),
        confidence=claim.confidence,
        reason=_kept(claim.reason or ""),
    )


def _last_object(answer: str) -> Json:
    """Models put fences and thoughts around their JSON. The conclusion comes last."""
    answer = answer[-ANSWER_READ:]
    for start in [found.start() for found in OBJECT_START.finditer(answer)][::-1][:OBJECTS_TRIED]:
        try:
            fields: Json = DECODER.raw_decode(answer, start)[0]
        except (ValueError, RecursionError):
            continue
        return fields
    return {}


def _steps_asked_for(fields: Json, run: Run) -> list[int]:
    numbers = (number for number in as_list(fields.get("read")) if type(number) is int)
    return [number for number in dict.fromkeys(numbers) if 1 <= number <= len(run.steps)][: prompt.STEPS_TO_READ]


def _is_too_long(error: EndpointError) -> bool:
    return error.status == 413 or (error.status in (400, 422) and bool(TOO_LONG.search(error.body)))


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _kept(text: str) -> str:
    """Without what a database would refuse."""
    return text.strip()[:TEXT_KEPT].replace("\0", "").encode(errors="replace").decode()
