"""Which error messages are the same failure."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.clusters.grouping import Catalogue
from attribution.clusters.wording import LENGTH, mask

NAMES = ["ada", "bruno", "chidi", "dmitri", "esra", "farah", "goran", "hana"]


def groups(*messages):
    shapes = Catalogue().place(Counter(map(mask, messages))).shapes
    return len({shape.group for shape in shapes.values()})


@pytest.mark.parametrize(
    "messages",
    [
        ("GET https://a.example/o/1 gave HTTP 429 in 31 ms", "GET https://b.example/o/77 gave HTTP 429 in 8 ms"),
        ("cannot open src/a.py:3", r"cannot open C:\work\b.txt", "cannot open file notes.md"),
        ("refund of $1,204.50 refused on 2026-01-02", "refund of $3 refused on March 4"),
        ("not enough seats on flight HAT229", "Error: not enough seats on flight UA17"),
        ("user 'ada' is read-only", "user 'bruno' is read-only"),
        ("connection to 192.0.2.1:80 timed out", "Connection to db.internal timed out, giving up"),
        ("booking 17 was not found", "could not find booking 9"),
        ("订单123已于2026年3月4日退款", "订单 98765 已于 2026-01-01 退款，请联系客服"),
        ("文件 报表/三月.xlsx 不存在", "文件 合同.pdf 不存在"),
        [f"the mailbox of {name} is full" for name in NAMES[:4]],
        [f"the mailbox of {name} is full" for name in NAMES] * 9,
        [f"{name.title()} {name[::-1].title()} has no passport" for name in NAMES[:3]],
        [f"{name}没有审批权限" for name in ("王伟", "李小娜", "张强", "陈静怡", "刘洋")],
        [*(f"order {number} is late" for number in range(20)), "order 404 is late"],
    ],
)
def test_volatile_values_and_slight_rewording_do_not_split(messages):
    assert groups(*messages) == 1


@pytest.mark.parametrize(
    "messages",
    [
        ("returned HTTP 401", "returned HTTP 429"),
        [f"the gateway answered {status} today" for status in (400, 401, 403, 404, 429, 500, 502, 503)],
        ("command exited with code 127", "command exited with code 137"),
        ("命令失败，退出码1", "命令失败，退出码2"),
        ("lint failed: E501 in a.py", "lint failed: F401 in a.py"),
        ("connect ECONNREFUSED 192.0.2.1", "connect ETIMEDOUT 192.0.2.1"),
        ("No module named 'yaml'", "No module named 'numpy'"),
        ("price: expected number, got string", "price: expected string, got number"),
        ("the order has been paid for in full", "the order has not been paid for in full"),
        ("订单1已支付", "订单1未支付"),
        ("order 7 not found", "order item 7 not found"),
        ("cannot write the report to a.txt", "cannot write the report to a.txt: disk full"),
        [f"order 7 {state}" for state in ("is locked", "has shipped", "is on hold", "needs approval", "has expired")],
    ],
)
@pytest.mark.parametrize("times", [1, 30])
def test_meaningful_differences_split(messages, times):
    assert groups(*list(messages) * times) == len(messages)


def test_a_rare_failure_is_not_lost_beside_a_common_one():
    common = [f"mailbox of {name} is full" for name in NAMES] * 100
    assert groups(*common, "mailbox of ada is locked") == 2


def test_what_was_learned_fits_later_values_but_not_other_codes():
    catalogue = Catalogue()
    catalogue.place({f"sync for {name} ended early": 1 for name in NAMES})
    assert catalogue.find("sync for zoe ended early").wording == "sync for <*> ended early"
    assert catalogue.find("sync for ETIMEDOUT ended early") is None
    assert catalogue.find("sync for zoe not ended early") is None


PIECES = [*NAMES, *"'\"<>*:,./ 订单王不“”", " ", " ", "<*>", "<n>", "HTTP 401", "17", "not"]


@given(st.lists(st.text() | st.lists(st.sampled_from(PIECES), max_size=80).map("".join), max_size=30))
def test_any_message_gets_a_shape_that_fits_its_column(messages):
    wordings = Counter(map(mask, messages))
    catalogue = Catalogue()
    for night in (dict(list(wordings.items())[::2]), wordings):
        shapes = catalogue.place(night).shapes
        assert shapes.keys() == night.keys()
        assert all(len(shape.wording) <= LENGTH for shape in shapes.values())
