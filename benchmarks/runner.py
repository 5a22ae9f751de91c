"""Time 1,000 prefix cases against an instant in-process agent, from reading the files to the last verdict.

    python benchmarks/runner.py

The cases are copies of the example suite's prefix cases, with their rules, tools and scripted answers.
"""

import runpy
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import msgspec

from ingest.values import Json
from regressions.cases import load_suite, suite_files
from regressions.runner.agents.protocol import Reply, as_reply
from regressions.runner.plans import Plan
from regressions.runner.running import run_suite

EXAMPLES = Path(__file__).parent.parent / "examples"
CASES = 1000
TRIALS = 3


class ExampleAgent:
    def __init__(self, version: str) -> None:
        self._reply, self._is_faulty = runpy.run_path(str(EXAMPLES / "agent.py"))["reply"], version == "faulty"

    def reply(self, request: Json) -> Reply:
        return as_reply(self._reply(request, self._is_faulty))

    def close(self) -> None:
        """It holds nothing open."""


def write_suite(folder: Path) -> None:
    examples = load_suite(EXAMPLES / "suite")
    originals = islice(cycle(case for case in examples.cases if case.kind == "prefix"), CASES)
    cases = [msgspec.structs.replace(case, id=f"{case.id}-{number}") for number, case in enumerate(originals)]
    (folder / "cases").mkdir()
    for name, content in suite_files(cases, examples.rule_settings).items():
        (folder / name).write_bytes(content)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_suite(Path(folder))
        for version in ("faulty", "fixed") * TRIALS:
            plan = Plan(agent=ExampleAgent(version))
            wall, processor = time.perf_counter(), time.process_time()
            verdicts = Counter(result.verdict for result in run_suite(load_suite(folder), plan))
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            print(f"{version:<6} {dict(verdicts)}: {wall:.2f} s, {processor:.2f} s of CPU")


if __name__ == "__main__":
    main()
