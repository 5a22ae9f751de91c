"""One attempt at a case. Whatever keeps the agent from answering is an `error`, never a `fail`."""

import io
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from attribution.endpoints import seconds_to_wait
from ingest.items import BadRecordError, Rejected
from ingest.messages import openai
from ingest.trajectory import Run
from ingest.values import Json
from regressions.cases import Case, Folder, Suite
from regressions.grading import Conversation, Grade, grade
from regressions.grading.episodes import CannotGradeError, Episode
from regressions.runner.agents import Agent, AgentError, BusyError, Reply, Usage
from regressions.runner.agents.command import output_of
from regressions.runner.folders import WorkingFolder
from regressions.runner.plans import Plan
from regressions.runner.processes import ProcessError, Processes
from regressions.runner.requests import turn_request

T = TypeVar("T")


class Attempt(NamedTuple):
    grade: Grade
    usage: Usage


def attempt(case: Case, suite: Suite, plan: Plan, processes: Processes) -> Attempt:
    try:
        if case.folder is None:
            return _converse(case, suite, plan)
        return _patiently(partial(_work, case, case.folder, suite, plan, processes), plan.retries)
    except (AgentError, ProcessError) as error:
        reason = f"The agent {error}"
    except BadRecordError as error:
        reason = f"The agent answered with something other than an assistant message: {error}"
    except CannotGradeError as error:
        reason = str(error)
    except RecursionError:
        reason = "The agent's answer is nested too deeply to read."
    return Attempt(Grade(verdict="error", reason=reason), Usage())


def _patiently(call: Callable[[], T], retries: int) -> T:
    for number in range(retries):
        try:
            return call()
        except BusyError as error:
            time.sleep(seconds_to_wait(error.retry_after, number))
    return call()


def _converse(case: Case, suite: Suite, plan: Plan) -> Attempt:
    assert plan.agent
    conversation, turns = Conversation(case), []
    while not conversation.is_over:
        request = turn_request(case, conversation.messages, plan.current)
        reply = _patiently(partial(_timed, plan.agent, request), plan.retries)
        conversation.add(reply.message)
        turns.append(reply.usage)
    usage = Usage(
        cost_usd=_total(turn.cost_usd for turn in turns),
        first_token_ms=turns[0].first_token_ms,
        latency_ms=_total(turn.latency_ms for turn in turns),
        input_tokens=_total(turn.input_tokens for turn in turns),
        output_tokens=_total(turn.output_tokens for turn in turns),
    )
    return Attempt(grade(case, conversation.episode(suite.rule_settings)), usage)


def _timed(agent: Agent, request: Json) -> Reply:
    started = time.perf_counter()
    reply = agent.reply(request)
    if reply.usage.latency_ms is None:
        reply.usage.latency_ms = (time.perf_counter() - started) * 1000
    return reply


def _work(case: Case, start: Folder, suite: Suite, plan: Plan, processes: Processes) -> Attempt:
    assert plan.folder_agent
    with tempfile.TemporaryDirectory(prefix="firstfault-", ignore_cleanup_errors=True) as scratch:
        folder = WorkingFolder(Path(scratch, "work"), processes, plan.folder_timeout)
        folder.fill(start, suite.folder, plan.repository)
        # Beside the folder, where the agent's searches and commits do not meet it.
        trajectory = Path(scratch, "trajectory.json")
        environment = folder.environment | {
            "FIRSTFAULT_CASE_ID": case.id,
            "FIRSTFAULT_TRAJECTORY": str(trajectory),
            "FIRSTFAULT_START": str(Path.cwd()),
        }
        asked = [message.text for message in map(openai.decode, case.prefix.messages) if message.role == "user"]
        request = ("\n\n".join(asked) or case.prefix.goal).encode()
        started = time.perf_counter()
        finished = processes.run(
            plan.folder_agent, plan.folder_timeout, given=request, folder=folder.path, environment=environment
        )
        latency_ms = (time.perf_counter() - started) * 1000
        output = output_of(finished)
        run = _only_run(trajectory.read_bytes() if trajectory.is_file() else output)
        state = case.prefix.environment or {}
        episode = Episode(run.steps, lambda: run, suite.rule_settings, state=state, folder=folder)
        usage = Usage(
            cost_usd=_total(turn.cost_usd for turn in run.turns) if run.cost_usd is None else run.cost_usd,
            first_token_ms=run.first_token_ms,
            latency_ms=latency_ms,
            input_tokens=_total(turn.input_tokens for turn in run.turns),
            output_tokens=_total(turn.output_tokens for turn in run.turns),
        )
        return Attempt(grade(case, episode), usage)


def _only_run(content: bytes) -> Run:
    from ingest.reading import read
    from ingest.sources import from_stream

    runs = []
    for located in read(from_stream("trajectory", io.BytesIO(content))):
        # The record that could not be read may be the one with the forbidden action.
        if isinstance(located.item, Rejected):
            raise AgentError(f"left no readable trajectory ({located.place}: {located.item.cause})")
        if isinstance(located.item, Run):
            runs.append(located.item)
    if len(runs) != 1:
        raise AgentError(f"left a trajectory with {len(runs)} runs instead of one")
    (run,) = runs
    if run.turns and run.turns[-1].error:
        raise AgentError(f"stopped on a model error: {run.turns[-1].error[:200]}")
    if not any(step.kind in ("message", "tool") for step in run.steps):
        raise AgentError("left a trajectory with no reply and no call")
    return run


def _total(parts: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    listed = list(parts)
    known = [part for part in listed if part is not None]
    return sum(known) if known and len(known) == len(listed) else None
