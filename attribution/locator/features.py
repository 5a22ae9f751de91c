"""What a step is like, in a few strings that hold none of its content."""

from attribution.actions import Activity
from attribution.findings import Finding


def describe(activity: Activity, findings: list[Finding], step: int) -> list[str]:
    """The features to store with a confirmed first error."""
    found = activity.run.step(step)
    features = [f"kind:{found.kind}", *(f"finding:{one.rule}/{one.kind}" for one in findings if one.step == step)]
    if found.call:
        features += [f"tool:{found.call.name}", f"state:{activity.states[step]}"]
    return sorted(set(features))
