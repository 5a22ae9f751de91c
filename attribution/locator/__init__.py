"""Ranking the steps that may hold a run's first error."""

from attribution.locator.features import describe
from attribution.locator.precedents import Precedent, Reranking, Resemblance, rerank
from attribution.locator.ranking import Suggestion, suggest

__all__ = ["Precedent", "Reranking", "Resemblance", "Suggestion", "describe", "rerank", "suggest"]
