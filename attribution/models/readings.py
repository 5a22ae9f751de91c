"""What screening found in a long run, kept so that its page need not screen it again."""

from django.db import models

from ingest.models import StoredRun


class KeptReading(models.Model):
    run = models.OneToOneField(StoredRun, models.CASCADE, primary_key=True, related_name="+")
    revision = models.PositiveIntegerField()
    rules_epoch = models.PositiveIntegerField()
    # A compressed `attribution.pools.examining.Reading`.
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Reading of revision {self.revision}"
