"""Taking a secret that came to light late out of what people and models have quoted from its run."""

from attribution.review.erasing import forget_advice_and_readings
from attribution.review.recording import TYPED_FIELDS
from ingest.models import StoredRun
from ingest.storage.snapshots import Scrub


def scrub_quotes(row: StoredRun, scrub: Scrub) -> None:
    """What the rules quoted is replaced when the run is screened again, for which it is due."""
    forget_advice_and_readings([row])
    for review in row.attributions.values("pk", *TYPED_FIELDS):
        row.attributions.filter(pk=review["pk"]).update(**{name: scrub(review[name]) for name in TYPED_FIELDS})
