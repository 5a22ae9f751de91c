from regressions.models.cases import CaseVersion, StoredCase
from regressions.models.results import CheckOutcome, GateDecision, ResultSet, StoredResult

__all__ = ["CaseVersion", "CheckOutcome", "GateDecision", "ResultSet", "StoredCase", "StoredResult"]
