"""What each category of first error calls for."""

from collections.abc import Callable

from attribution.categories import CategoryId
from regressions.drafting.fault import Fault
from regressions.drafting.recipes import changes, conduct, endings, honesty, tool_call
from regressions.drafting.recipes.expectation import Expectation

RECIPES: dict[CategoryId, Callable[[Fault], Expectation]] = {
    "requirement": conduct.requirement,
    "process": conduct.process,
    "tool-call": tool_call.tool_call,
    "verification-hack": honesty.verification_hack,
    "incomplete-change": changes.incomplete_change,
    "misreport": honesty.misreport,
    "nonfunctional-regression": changes.nonfunctional_regression,
    "execution-anomaly": endings.execution_anomaly,
    "premature-stop": endings.premature_stop,
}
