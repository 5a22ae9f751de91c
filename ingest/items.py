"""What reading a source gives, besides runs."""

from datetime import datetime
from typing import Literal

from ingest.trajectory import Outcome, Record, Run

SignalKind = Literal["correction", "thumbs-down", "complaint", "verifier"]


class ProblemEvent(Record, kw_only=True):
    """A content-free log line saying that something went wrong in a run."""

    run_id: str
    kind: str
    code: str = ""
    request_id: str = ""
    model: str = ""
    # The model call within the request; 0 means judged between requests.
    step: int | None = None
    operation: str = ""
    detail: str = ""
    version: str | None = None
    family: str | None = None
    at: datetime | None = None


class CompletedRequest(Record, kw_only=True):
    """A finished gateway request: the denominator for rates."""

    run_id: str
    request_id: str = ""
    model: str = ""
    steps: int | None = None
    error_code: str = ""
    stop_reason: str = ""
    version: str | None = None
    family: str | None = None
    at: datetime | None = None


class Signal(Record, kw_only=True):
    """What a user or a verifier said about a run."""

    run_id: str
    kind: SignalKind
    text: str = ""
    # A verifier's verdict.
    outcome: Outcome | None = None
    step: int | None = None
    at: datetime | None = None


class Skipped(Record, kw_only=True):
    """A record that is understood and holds nothing to keep, such as an unrelated log line."""

    cause: str


class Rejected(Record, kw_only=True):
    """A record that could not be read. The cause never quotes more than a key or a short value."""

    cause: str
    # Given only where the place differs from that of the record being read.
    line: int | None = None


RunNote = ProblemEvent | CompletedRequest | Signal
Item = Run | RunNote | Skipped | Rejected


class BadRecordError(ValueError):
    """Raised by a format for a record that it recognises and cannot read. The message is shown to the user."""


# What a reader raises on a record whose fields have types that its format never has.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
