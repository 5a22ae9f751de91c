"""The case format, and the suite folders that hold cases."""

from regressions.cases.loading import dump_case, load_case
from regressions.cases.model import FORMAT, Case, CaseError, Folder, Git, Goal, Matcher, Prefix, Response, Source
from regressions.cases.suites import Suite, load_suite, suite_files, suite_version

__all__ = [
    "FORMAT",
    "Case",
    "CaseError",
    "Folder",
    "Git",
    "Goal",
    "Matcher",
    "Prefix",
    "Response",
    "Source",
    "Suite",
    "dump_case",
    "load_case",
    "load_suite",
    "suite_files",
    "suite_version",
]
