"""How well and how fast problem events cluster, on planted failure modes.

    python benchmarks/clustering.py quality [--runs 2000] [--nights 1] [--seed 1]
    python benchmarks/clustering.py speed [--runs 100000]

`speed` uses a scratch SQLite database, or the one that DATABASE_URL names.
"""

import argparse
import os
import random
import re
import resource
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from math import comb

from attribution.clusters.grouping import Catalogue, Shape
from attribution.clusters.signatures import Evidence, Signature, signature
from attribution.event_findings import event_findings
from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from ingest.items import ProblemEvent
from ingest.trajectory import Run

# By kind, code and operation. Each line is one mode; `|` parts its wordings.
MODES = {
    "plan-rejected UPSTREAM_ERROR charge_card": """
        gateway answered 502 for merchant {word} (trace {hex})
        gateway answered 403 for merchant {word} (trace {hex})
        card ending {n} of {person} was declined: insufficient funds
        card ending {n} of {person} was declined: card expired
        TLS handshake with {host} failed after {n}ms|TLS handshake with {host} failed after {n}ms; will retry
        connect ECONNREFUSED {ip}
        connect ETIMEDOUT {ip}""",
    "plan-rejected COMMAND_FAILED run_script": """
        ModuleNotFoundError: No module named 'numpy'
        ModuleNotFoundError: No module named 'yaml'
        process {n} killed by signal 9 while running {path}
        process {n} killed by signal 11 while running {path}
        {path}: Permission denied|bash: {path}: Permission denied
        {path}: No such file or directory
        lint failed with E501 at {path}:{n}
        lint failed with F401 at {path}:{n}
        branch {slug} is behind origin by {n} commits""",
    "plan-rejected NEEDS_REPAIR book_trip": """
        no flights from {city} to {city} on {day}
        {person} has no valid passport|Passenger {person} has no valid passport
        {person} is already booked on {flight}
        seat {seat} on {flight} is taken|seat {seat} on {flight} is already taken
        booking {locator} cannot be changed within {n} hours of departure
        booking {locator} was not found|could not find booking {locator}
        fare rose from ${amount} to ${amount}""",
    "plan-rejected NEEDS_REPAIR 修改订单": """
        用户{姓名}的账户已冻结|用户{姓名}的账户已冻结，请联系客服
        用户{姓名}的账户未实名
        {姓名}没有权限修改订单{n}
        商品“{商品}”库存不足，仅剩{n}件
        商品{商品}已下架
        收货地址{城市}不在配送范围内
        调用物流接口失败，状态码 503，耗时{n}毫秒
        调用物流接口失败，状态码 401，耗时{n}毫秒
        优惠券{locator}已于{n}天前过期""",
    "invalid-input SCHEMA create_ticket": """
        items[{n}].price: expected number, got string
        items[{n}].title: expected string, got number
        items[{n}].weight: expected number, got string
        missing required property 'assignee'
        missing required property 'priority'
        value "{words}" is too long for the summary
        {email} is not a member of team {word}""",
    "library-miss NOT_FOUND search_docs": """
        no results for "{words}"
        nothing indexed under {words}
        {word} redirected to {word}""",
    "unknown-tool NO_SUCH_TOOL": """
        search_v2
        search_v3
        tool 'send_fax' is not registered (call {hex})|send_fax
        webSearch""",
    "no-tool-stop EMPTY_REPLY": """
        stopped after {n} steps with {n} goals open""",
}
CITIES = ["Paris", "New York", "San Francisco", "Oslo", "Lima", "Cape Town", "Tokyo", "Rio de Janeiro", "Delhi"]
GOODS = ["无线耳机", "保温杯", "机械键盘", "儿童绘本", "电动牙刷", "羽绒服", "台灯", "不锈钢炒锅", "瑜伽垫", "猫粮"]
PLACES = ["北京", "上海", "乌鲁木齐", "拉萨", "哈尔滨", "深圳", "呼和浩特", "成都", "西安", "三亚"]
SURNAMES, GIVEN_NAMES = "王李张刘陈杨黄赵周吴", "伟芳娜敏静强磊军洋勇艳杰涛明超秀英华平刚"


def values(chance: random.Random) -> dict[str, Callable[[], object]]:
    def word() -> str:
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(chance.randint(2, 4)))

    return {
        "n": lambda: chance.randint(1, 10 ** chance.randint(1, 5)),
        "amount": lambda: f"{chance.uniform(5, 3000):,.2f}",
        "hex": lambda: uuid.UUID(int=chance.getrandbits(128)).hex[: chance.choice((6, 8, 32))],
        "word": word,
        "words": lambda: " ".join(word() for _ in range(chance.randint(1, 5))),
        "slug": lambda: f"{word()}-{word()}",
        "person": lambda: f"{word().title()} {word().title()}",
        "email": lambda: f"{word()}@{word()}.example",
        "host": lambda: f"{word()}.{word()}.svc",
        "ip": lambda: f"192.0.2.{chance.randint(1, 254)}:{chance.randint(1024, 9999)}",
        "path": lambda: chance.choice((f"./{word()}.sh", f"/srv/{word()}/{word()}", f"C:\\{word()}\\{word()}.bat")),
        "city": lambda: chance.choice(CITIES),
        "day": lambda: f"{chance.choice(('March', 'June', 'Oct'))} {chance.randint(1, 28)}",
        "flight": lambda: f"{chance.choice(('UA', 'LH', 'CZ'))}{chance.randint(10, 9999)}",
        "seat": lambda: f"{chance.randint(1, 40)}{chance.choice('ABCDEF')}",
        "locator": lambda: "".join(chance.choices("ABCDEFGHJKLMNPQRSTUVWXYZ23456789", k=6)),
        "姓名": lambda: chance.choice(SURNAMES) + "".join(chance.choices(GIVEN_NAMES, k=chance.randint(1, 2))),
        "商品": lambda: chance.choice(GOODS),
        "城市": lambda: chance.choice(PLACES),
    }


def events(runs: int, seed: int) -> Iterator[tuple[str, ProblemEvent]]:
    """Each with its mode. A few modes have most of the runs."""
    chance = random.Random(seed)
    fill = values(chance)
    modes = [(head, line.strip()) for head, lines in MODES.items() for line in lines.strip().splitlines()]
    chance.shuffle(modes)
    weights = [1 / rank for rank in range(1, len(modes) + 1)]
    for number, (head, mode) in enumerate(chance.choices(modes, weights, k=runs)):
        kind, code, operation = (*head.split(), "")[:3]
        detail = re.sub(r"{(\w+)}", lambda slot: str(fill[slot[1]]()), chance.choice(mode.split("|")))
        yield mode, ProblemEvent(run_id=f"run-{number}", kind=kind, code=code, operation=operation, detail=detail)


def signed(runs: int, seed: int) -> Iterator[tuple[str, Signature]]:
    run = Run()
    screening = screen(run, RuleSettings())
    for mode, event in events(runs, seed):
        yield mode, signature(Evidence(run, screening, event_findings([event]), strong=0.3))


def quality(runs: int, nights: int, seed: int) -> None:
    arrivals = list(signed(runs, seed))
    catalogues = {found.symptom: Catalogue() for _, found in arrivals}
    placed: list[tuple[str, Shape]] = []
    for night in range(nights):
        for symptom, catalogue in catalogues.items():
            tonight = [(mode, found.wording) for mode, found in arrivals[night::nights] if found.symptom == symptom]
            shapes, absorbed = catalogue.place(Counter(wording for _, wording in tonight))
            placed = [(mode, absorbed.get(shape, shape)) for mode, shape in placed]
            placed += [(mode, shapes[wording]) for mode, wording in tonight]
    both = Counter((mode, shape.group) for mode, shape in placed)
    modes, groups = Counter(mode for mode, _ in placed), Counter(shape.group for _, shape in placed)
    right, planted, ours = (sum(comb(size, 2) for size in sizes.values()) for sizes in (both, modes, groups))
    wordings = {(mode, shape.group): shape.wording for mode, shape in placed}
    for mode, size in modes.items():
        own = [
            (wordings[mode, group], part, groups[group]) for (other, group), part in both.most_common() if other == mode
        ]
        if own[0][1:] != (size, size):
            print(f"{mode}: in {len(own)} clusters, such as {own[:4]}")
    print(
        f"{len(groups)} clusters for {len(modes)} modes;",
        f"pair precision {right / ours:.3f}, recall {right / planted:.3f}",
    )


def speed(runs: int, seed: int) -> None:
    """Times the nightly job alone: the runs are stored as screening would have left them."""
    import django

    django.setup()
    from attribution.clusters.nightly import run_nightly
    from attribution.clusters.signatures import likeness
    from attribution.models import Candidate
    from firstfault.schema import prepare_database
    from ingest.models import StoredRun
    from workspace.projects import ensure_project

    prepare_database()
    project = ensure_project(f"benchmark-{uuid.uuid4().hex[:8]}")
    arrivals = enumerate(found for _, found in signed(runs, seed))
    while batch := [arrival for _, arrival in zip(range(5000), arrivals, strict=False)]:
        with project.locked():
            rows = StoredRun.objects.bulk_create(
                StoredRun(project=project, key=f"run-{number}", version=f"1.{number % 5}", screened_epoch=1)
                for number, _ in batch
            )
            Candidate.objects.bulk_create(
                Candidate(
                    run=row,
                    project=project,
                    state=Candidate.State.QUEUED,
                    is_suspect=True,
                    is_explained=True,
                    symptom=found.symptom,
                    wording=found.wording,
                    likeness=likeness(Run(), found),
                )
                for row, (_, found) in zip(rows, batch, strict=True)
            )
    for label in ("first", "second"):
        wall, cpu = time.perf_counter(), time.process_time()
        night = run_nightly(project)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"{label} night: {night.placed:,} runs, {night.created} clusters, {time.perf_counter() - wall:.1f} s",
            f"({time.process_time() - cpu:.1f} s of CPU), peak {peak} MB",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=("quality", "speed"))
    parser.add_argument("--runs", type=int)
    parser.add_argument("--nights", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.measure == "quality":
        quality(options.runs or 2000, options.nights, options.seed)
        return
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"FIRSTFAULT_HOME": home, "DJANGO_SETTINGS_MODULE": "firstfault.settings"}
        speed(options.runs or 100_000, options.seed)


if __name__ == "__main__":
    main()
