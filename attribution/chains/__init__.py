"""Failure chains: what a run's record proves about where it stopped."""

from attribution.chains.diagnosis import Diagnosis, diagnose
from attribution.chains.missing_fields import Gap, gaps
from attribution.chains.stage_states import StageView, stages

__all__ = ["Diagnosis", "Gap", "StageView", "diagnose", "gaps", "stages"]
