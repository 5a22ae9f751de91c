"""Times and measures that cannot be true. Sources write them for "not set", and one would spoil every total."""

from datetime import UTC, datetime

from ingest.items import CompletedRequest, Item, ProblemEvent, Signal
from ingest.trajectory import Record, Run, Step, Turn

# Exclusive. Go's unset time is in the year 1 and many databases' in 9999. A small number falls in 1970.
EARLIEST, LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
# In milliseconds this is 31 years, and no cost or count comes near it.
MAX_MEASURE = 10**12
TIMES: dict[type[Record], tuple[str, ...]] = {
    Run: ("started_at", "ended_at"),
    Turn: ("started_at",),
    Step: ("started_at",),
    ProblemEvent: ("at",),
    CompletedRequest: ("at",),
    Signal: ("at",),
}
MEASURES: dict[type[Record], tuple[str, ...]] = {
    Run: ("first_token_ms", "latency_ms", "cost_usd"),
    Turn: ("input_tokens", "cached_tokens", "output_tokens", "cost_usd", "duration_ms"),
    Step: ("duration_ms",),
    ProblemEvent: ("step",),
    CompletedRequest: ("steps",),
}


def forget_impossible(item: Item) -> None:
    """Make such values unknown, in place. None of them is worth losing the record for."""
    for record in (item, *item.turns, *item.steps) if isinstance(item, Run) else (item,):
        for name in TIMES.get(type(record), ()):
            if (time := getattr(record, name)) and not EARLIEST < time < LATEST:
                setattr(record, name, None)
        for name in MEASURES.get(type(record), ()):
            if (measure := getattr(record, name)) and not 0 < measure < MAX_MEASURE:
                setattr(record, name, None)
    if isinstance(item, Run) and item.started_at and item.ended_at and item.ended_at < item.started_at:
        item.ended_at = None
