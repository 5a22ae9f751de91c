"""Running every case of a suite, several at a time."""

from collections.abc import Callable
from contextlib import closing
from multiprocessing.pool import ThreadPool
from statistics import fmean

from ingest.redaction import redact
from regressions.cases import Case, Suite
from regressions.cases.suites import case_digest
from regressions.grading import Grade, Verdict
from regressions.runner.agents import Usage
from regressions.runner.attempts import Attempt, attempt
from regressions.runner.plans import Plan
from regressions.runner.processes import Processes
from regressions.runner.results import CaseResult


def run_suite(
    suite: Suite, plan: Plan, cases: list[Case] | None = None, on_result: Callable[[CaseResult], None] = lambda _: None
) -> list[CaseResult]:
    """Results in the order of the cases; `on_result` gets each as it ends. The caller closes the agent."""
    cases = suite.cases if cases is None else cases
    plan.check(cases)
    version = suite.version
    attempts: dict[str, list[Attempt]] = {case.id: [] for case in cases}
    results: dict[str, CaseResult] = {}
    # Unlike an executor's, this pool's threads do not hold up an interrupted run until their requests return.
    with closing(Processes()) as processes, ThreadPool(plan.concurrency) as pool:
        jobs = [case for case in cases for _ in range(plan.repeat)]
        for case, made in pool.imap_unordered(lambda case: (case, attempt(case, suite, plan, processes)), jobs):
            attempts[case.id].append(made)
            if len(attempts[case.id]) == plan.repeat:
                results[case.id] = _result(case, attempts.pop(case.id), plan)
                results[case.id].suite_version = version
                on_result(results[case.id])
    return [results[case.id] for case in cases]


def result_of(case: Case, grade: Grade) -> CaseResult:
    return CaseResult(
        id=case.id,
        verdict=grade.verdict,
        reason=redact(grade.reason),
        title=case.title or None,
        kind=case.kind,
        family=case.family,
        critical=case.critical,
        safety=case.safety,
        interactive=case.interactive,
        known_failing=case.known_failing,
        decided_by=grade.decided_by,
        actions=grade.actions,
        case_version=case.version,
        case_digest=case_digest(case),
    )


def _result(case: Case, attempts: list[Attempt], plan: Plan) -> CaseResult:
    verdicts = [made.grade.verdict for made in attempts]
    passes, errors, need = verdicts.count("pass"), verdicts.count("error"), plan.need or plan.repeat
    # An outage leaves the case undecided only where the lost attempts could have changed the answer.
    verdict: Verdict = "pass" if passes >= need else "error" if passes + errors >= need else "fail"
    result = result_of(case, attempts[verdicts.index(verdict)].grade)
    result.attempts, result.passes, result.flaky = len(attempts), passes, passes > 0 and "fail" in verdicts
    usages = [_priced(made.usage, plan.prices) for made in attempts if made.grade.verdict != "error"]
    for name in Usage.__struct_fields__:
        if figures := [figure for usage in usages if (figure := getattr(usage, name)) is not None]:
            setattr(result, name, round(fmean(figures), 10 if name == "cost_usd" else 3))
    return result


def _priced(usage: Usage, prices: tuple[float, float] | None) -> Usage:
    if prices and usage.cost_usd is None and usage.input_tokens is not None and usage.output_tokens is not None:
        usage.cost_usd = (usage.input_tokens * prices[0] + usage.output_tokens * prices[1]) / 1e6
    return usage
