"""Ninety days of an invented agent's traffic, with the skew of real traffic: a few values have most of the runs."""

import json
import random
import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

from benchmarks.clustering import events
from tests.support import EXAMPLES, calls, chat, json_lines, says, user

Record = dict[str, Any]

DAYS = 90
DAYS_A_VERSION = 6
FAMILIES = [f"family-{rank}" for rank in range(1, 41)]
MODELS = [f"model-{rank}" for rank in range(1, 7)]
TASKS = [f"task-{rank}" for rank in range(1, 501)]
REQUESTS = (
    "Hello, where is my order {order}? It was due last week and the tracking page has not changed since Monday.",
    "Could you tell me whether order {order} has left the warehouse? I need it before the weekend.",
    "你好，请问我的订单 {order} 到哪里了？物流信息已经三天没有更新了，麻烦帮我查一下。",
)
SIGNALS = {
    "thumbs-down": "",
    "verifier": "The order's final state differs from the request.",
    "complaint": "等了一周，退款还是没有到账。",
    "correction": "No, I asked about the other order.",
}
# Shares of the runs that have content, then of those that have none, then of all.
TROUBLED, LOG_ONLY, FAILED, WITH_PROBLEM, SIGNALLED = 0.25, 0.5, 0.08, 0.1, 0.05


class Traffic:
    def __init__(self, content_share: float, seed: int) -> None:
        self.content_share, self.chance = content_share, random.Random(seed)
        files = sorted((EXAMPLES / "runs").glob("*-??.jsonl"))
        self.examples = [json.loads(line) for file in files for line in file.read_text().splitlines()]
        self.problems = events(10**6, seed)
        self.first_day = datetime.now(UTC) - timedelta(days=DAYS)

    def day(self, number: int, runs: int) -> Iterator[Record]:
        for place in range(runs):
            # A release takes over in a day or two.
            version = f"v{int(number + self.chance.random() * 2) // DAYS_A_VERSION + 1}"
            yield from self._run(self.first_day + timedelta(days=number + place / runs), version)

    def _skewed(self, values: list[str]) -> str:
        return self.chance.choices(values, [rank**-1.3 for rank in range(1, len(values) + 1)])[0]

    def _run(self, at: datetime, version: str) -> Iterator[Record]:
        roll, run_id = self.chance.random, str(uuid.UUID(int=self.chance.getrandbits(128)))
        family, model, time = self._skewed(FAMILIES), self._skewed(MODELS), at.isoformat()
        line = {"taskId": run_id, "version": version, "timestamp": time}
        if roll() < self.content_share:
            facts = {"id": run_id, "task_id": self._skewed(TASKS), "family": family, "model": model}
            yield self._conversation() | facts | {"version": version, "started_at": time}
        elif roll() > LOG_ONLY:
            yield self._summary(model) | {"runId": run_id, "taskType": family, "version": version, "startedAt": time}
        else:
            for request in range(self.chance.randint(1, 3)):
                completed = {"requestId": f"req-{request}", "resolvedModel": model, "steps": self.chance.randint(1, 9)}
                yield line | completed | {"event": "gateway.request.completed"}
        if roll() < WITH_PROBLEM:
            _, problem = next(self.problems)
            said = {name: getattr(problem, name) for name in ("kind", "code", "operation", "detail")}
            yield line | said | {"event": "agent.problem", "requestId": "req-0", "model": model, "step": 1}
        if roll() < SIGNALLED:
            kind = self._skewed(list(SIGNALS))
            outcome = {"outcome": "failed"} if kind == "verifier" else {}
            yield {"run_id": run_id, "signal": kind, "text": SIGNALS[kind], **outcome}

    def _conversation(self) -> Record:
        if self.chance.random() < TROUBLED:
            return dict(self.chance.choice(self.examples))
        order = self.chance.randint(10_000, 99_999)
        found = calls("get_order", {"id": order}, {"id": order, "status": "shipped"})
        request = self.chance.choice(REQUESTS).format(order=order)
        return dict(chat(user(request), found, says(f"Order {order} has shipped."), outcome="succeeded"))

    def _summary(self, model: str) -> Record:
        has_failed = self.chance.random() < FAILED
        result = (
            {"resultState": "failed", "errorCode": "UPSTREAM_TIMEOUT"} if has_failed else {"resultState": "success"}
        )
        return {
            "finalStatus": "failed" if has_failed else "succeeded",
            "latencyMs": round(self.chance.lognormvariate(8.5, 0.8)),
            "estimatedCostUsd": round(self.chance.lognormvariate(-3.5, 1), 4),
            "modelSpans": [{"name": "plan", "model": model, "inputTokens": self.chance.randint(500, 9000)}],
            "toolSpans": [{"toolName": self._skewed(["get_order", "refund_order", "search_docs"]), **result}],
        }


def endless(content_share: float, runs_at_once: int) -> Iterator[bytes]:
    """JSON Lines of new runs. It makes one batch and changes the ids, so as to take little from what is measured."""
    batch = json_lines(*Traffic(content_share, seed=2).day(DAYS - 1, runs_at_once))
    parts = re.split(rb'(?<=")(?=[0-9a-f]{8}-[0-9a-f]{4}-)', batch)
    return (f"new-{number}-".encode().join(parts) for number in count())
