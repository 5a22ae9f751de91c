"""Time the installed `firstfault scan`: start-up, throughput, and growth with the size of a run.

    python benchmarks/scan.py [--coding FILE] [--chat FILE]

With no file, runs of that kind are generated. Times are CPU seconds, the best of several tries. Throughput and
growth leave out the start-up. Growth near 10 is linear.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

COMMAND = Path(sys.executable).with_name("firstfault")
MEGABYTE = 1_000_000
LONG_RUN_STEPS = 10_000
LARGE_RESULT_BYTES = 5 * MEGABYTE
CODING_RUNS = 250
CHAT_RUNS = 1000
NOUNS = ("cart", "order", "price", "tax", "stock", "invoice", "coupon", "parcel", "account", "refund")

Message = dict[str, Any]

call_numbers = count()
choices = random.Random(0)


def call(tool: str, arguments: dict[str, Any], result: str, thought: str | None = None) -> list[Message]:
    call_id, function = f"call_{next(call_numbers)}", {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "content": thought, "tool_calls": [{"id": call_id, "function": function}]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def coding_round() -> list[Message]:
    """Six steps: a search, a read, a thought, an edit, a test run and a report."""
    noun, number = choices.choice(NOUNS), choices.randrange(10**6)
    path = f"shop/{noun}_{number}.py"
    source = "".join(
        f'def {noun}_{line}(items, rate=1):\n    """Sum the {noun}s."""\n    return sum(items) * rate + {line}\n\n\n'
        for line in range(60)
    )
    hits = "".join(f"{path}:{line * 5 + 1}:def {noun}_{line}(items, rate=1):\n" for line in range(20))
    report = f"tests/test_{noun}.py::test_{number} PASSED\n" * 30 + "===== 30 passed in 0.41s =====\n"
    return [
        *call("bash", {"command": f"cd /repo && grep -rn 'def {noun}' shop | head -20"}, hits),
        *call("bash", {"command": f"cat {path}"}, source),
        *call("bash", {"command": f"sed -i 's/rate + 17$/rate - 17/' {path}"}, "", f"The {noun} has the wrong sign."),
        *call("bash", {"command": f"python -m pytest -v tests/test_{noun}.py 2>&1 | tail -40"}, report),
        {"role": "assistant", "content": f"I corrected the sign in {path}, and the tests pass."},
    ]


def chat_round() -> list[Message]:
    """Six steps: a request, a look-up, a question, an answer, a write and a report."""
    order, amount = f"A{choices.randrange(10**7)}", choices.randrange(10, 900)
    items = [{"sku": f"S{choices.randrange(10**5)}", "name": noun, "price": choices.randrange(99)} for noun in NOUNS]
    record = {"order_id": order, "status": "delivered", "total": amount, "date": "2025-03-14", "items": items}
    return [
        {"role": "user", "content": f"Order {order} arrived damaged. Can I have my money back?"},
        *call("get_order", {"order_id": order}, json.dumps(record)),
        {"role": "assistant", "content": f"Order {order} came on March 14 and cost ${amount}. Shall I refund it?"},
        {"role": "user", "content": "Yes, please."},
        *call("issue_refund", {"order_id": order, "amount": amount}, json.dumps({"ok": True, "amount": amount})),
        {"role": "assistant", "content": f"I have refunded ${amount} for order {order}."},
    ]


def run_of(rounds: Iterable[list[Message]]) -> Message:
    request = {"role": "user", "content": "Please sort out the problems with these orders."}
    return {"messages": [request, *(message for messages in rounds for message in messages)]}


def large_result(size: int) -> Message:
    lines = (f"tests/test_shop.py::test_{number:08} PASSED [ 50%]\n" for number in range(size // 48))
    ending = {"role": "assistant", "content": "All 12 tests pass, in 3.5 seconds."}
    return run_of([call("bash", {"command": "pytest -v"}, "".join(lines)), [ending]])


class Timer:
    def __init__(self, folder: Path, tries: int) -> None:
        self.folder, self.tries = folder, tries

    def of_file(self, path: Path) -> float:
        return min(self._once(path) for _ in range(self.tries))

    def written(self, runs: Iterable[Message]) -> Path:
        path = self.folder / "runs.jsonl"
        path.write_text("".join(json.dumps(run) + "\n" for run in runs), encoding="utf-8")
        return path

    def _once(self, path: Path) -> float:
        before = os.times()
        subprocess.run([COMMAND, "scan", "--json", path], stdout=subprocess.DEVNULL, check=True)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--coding", type=Path, metavar="FILE", help="runs of a coding agent")
    parser.add_argument("--chat", type=Path, metavar="FILE", help="runs of an agent that talks to customers")
    parser.add_argument("--tries", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(Path(folder), options.tries)
        start_up = timer.of_file(timer.written([run_of([coding_round(), chat_round()])]))
        print(f"start-up, with one short run: {start_up:.2f} s")

        for name, given, make, runs in (
            ("coding", options.coding, coding_round, CODING_RUNS),
            ("chat", options.chat, chat_round, CHAT_RUNS),
        ):
            path = given or timer.written(run_of(make() for _ in range(4)) for _ in range(runs))
            size, seconds = path.stat().st_size / MEGABYTE, timer.of_file(path)
            print(f"{name} runs: {size:.1f} MB in {seconds:.2f} s, {rate(size, seconds - start_up)} MB/s")

        growing = {
            f"coding run of {LONG_RUN_STEPS:,} steps": [
                run_of(coding_round() for _ in range(LONG_RUN_STEPS // part // 6)) for part in (10, 1)
            ],
            f"chat run of {LONG_RUN_STEPS:,} steps": [
                run_of(chat_round() for _ in range(LONG_RUN_STEPS // part // 6)) for part in (10, 1)
            ],
            f"result of {LARGE_RESULT_BYTES // MEGABYTE} MB": [
                large_result(LARGE_RESULT_BYTES // part) for part in (10, 1)
            ],
        }
        for name, (tenth, whole) in growing.items():
            # Ten runs of a tenth the size take long enough to be told from the start-up.
            small = (timer.of_file(timer.written(tenth | {"id": f"run-{n}"} for n in range(10))) - start_up) / 10
            large = timer.of_file(timer.written([whole])) - start_up
            print(f"{name}: {large:.2f} s, {rate(large, small)} times one of a tenth the size")


def rate(amount: float, seconds: float) -> str:
    return f"{amount / seconds:.1f}" if amount > 0 and seconds > 0 else "(too quick to measure)"


if __name__ == "__main__":
    main()
