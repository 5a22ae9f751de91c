from regressions.models.cases import CaseVersion, StoredCase

__all__ = ["CaseVersion", "StoredCase"]
