"""Turning a confirmed first error into a case for a reviewer to edit."""

from regressions.drafting.drafts import Draft, draft
from regressions.drafting.fault import CannotDraft
from regressions.drafting.similarity import near_duplicates

__all__ = ["CannotDraft", "Draft", "draft", "near_duplicates"]
