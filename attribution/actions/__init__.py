"""One reading of what a run did, shared by every rule and by the case grader."""

from attribution.actions.activity import Activity, read_activity

__all__ = ["Activity", "read_activity"]
