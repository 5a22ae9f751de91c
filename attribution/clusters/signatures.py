"""What two runs must share to be the same failure."""

import hashlib
import re

from attribution.findings import Finding
from ingest.trajectory import Run

VERSION = 1
# Any word with a digit in it, except an HTTP status or an exit code.
_VOLATILE = re.compile(r"(?<!HTTP )(?<!code )\b[\w./:-]*\d[\w./:-]*", re.ASCII)


def signature(run: Run, findings: list[Finding]) -> str:
    """Empty when too little is known to call any other run the same."""
    if findings:
        strongest = max(findings, key=lambda finding: finding.weight)
        parts = [strongest.rule, strongest.kind, _VOLATILE.sub("#", strongest.evidence)]
    elif run.task_id and run.steps:
        parts = [run.task_id, *(call.name for _, call in run.calls())]
    else:
        return ""
    return hashlib.sha256(repr((VERSION, parts)).encode()).hexdigest()[:32]
