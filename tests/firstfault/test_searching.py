"""The run list's search and indexed filters, which take other paths on PostgreSQL than on SQLite."""

import random
from urllib.parse import urlencode

import pytest

from firstfault.overview.counting import count_due
from tests.support import chat, says, user
from tests.workbench import Workbench


def found(bench, **query):
    return [run["id"] for run in bench.get(f"runs/?{urlencode(query)}")["results"]]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("REFUND", ["lamp-48213"]),
        ("4821", ["lamp-48213"]),
        ("13", ["lamp-48213"]),
        ("LAMP-", ["lamp-48213"]),
        ("Run-B", ["Run-B"]),
        ("退款", ["Run-B"]),
        ("vip退款", ["Run-B"]),
        ("50%", ["lamp-48213"]),
        ("r%d", []),
        ("r_fund", []),
        ("\\d", []),
    ],
)
@pytest.mark.parametrize("is_counted", [False, True])
def test_search_finds_words_in_ids_and_requests(bench, words, expected, is_counted):
    bench.send(
        chat(user("Refund 50% of it."), says("Done."), id="lamp-48213"),
        chat(user("请办理VIP退款。"), says("好的。"), id="Run-B"),
    )
    if is_counted:
        count_due(bench.project)
    assert set(bench.project.runs.values_list("is_counted", flat=True)) == {is_counted}
    assert found(bench, q=words) == expected


def test_a_whole_id_finds_that_run_and_those_that_came_with_the_same_id(bench):
    bench.send(*(chat(user(text), says("Done."), id=key) for key, text in (("r1", "A"), ("r1", "B"), ("r10", "C"))))
    assert sorted(set(found(bench, q="r")) - set(found(bench, q="r1"))) == ["r10"]


def test_the_widest_labels_fit_in_the_indexes(bench):
    chance = random.Random(1)
    labels = {
        name: "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(255))
        for name in ("version", "family", "model")
    }
    bench.send(chat(user("Hello."), says("Hello."), id="wide", **labels))
    stored = bench.get("runs/wide/")["version"]
    assert labels["version"].startswith(stored)
    assert found(bench, version=stored) == ["wide"]


def test_the_list_holds_only_the_projects_own_runs_newest_first(bench):
    for member, key in ((bench, "first"), (Workbench("other"), "theirs"), (bench, "second")):
        member.send(chat(user("Hello."), says("Hello."), id=key))
    assert found(bench) == ["second", "first"]


def test_paging_gives_each_run_once_latest_first_however_many_share_a_time(bench):
    times = {f"same-{number}": "2026-05-02T10:00:00Z" for number in range(1200)}
    times = {"late": "2026-05-03T10:00:00Z", **times, "early": "2026-05-01T10:00:00Z"}
    bench.send(*({"runId": key, "finalStatus": "succeeded", "startedAt": at} for key, at in times.items()))
    listed, address = [], "runs/?limit=500"
    for _ in range(3):
        page = bench.get(address)
        listed += [run["id"] for run in page["results"]]
        address = page["next"] and page["next"].split("/api/")[1]
    assert address is None
    assert (listed[0], listed[-1], sorted(listed)) == ("late", "early", sorted(times))
