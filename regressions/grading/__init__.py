"""Grading an agent's actions against a case, by rule."""

from regressions.grading.conversation import Conversation
from regressions.grading.verdicts import Grade, Verdict, grade, grade_replies
from regressions.grading.wording import describe

__all__ = ["Conversation", "Grade", "Verdict", "describe", "grade", "grade_replies"]
