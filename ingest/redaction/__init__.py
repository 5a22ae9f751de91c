"""Keeping secrets and personal data out of everything that is stored, shown or exported."""

from ingest.redaction.policy import PERSONAL_KINDS, Policy, PolicyError, Preview, Removal, apply_policy, preview
from ingest.redaction.secrets import redact
from ingest.redaction.stand_ins import Replacement, StandIns

__all__ = [
    "PERSONAL_KINDS",
    "Policy",
    "PolicyError",
    "Preview",
    "Removal",
    "Replacement",
    "StandIns",
    "apply_policy",
    "preview",
    "redact",
]
