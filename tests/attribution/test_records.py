"""Attributions as files."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from attribution.models import Attribution
from tests.support import PUBLIC_DATA, json_lines, needs_public_data
from tests.workbench import clean, false_claim, tampering

RUNS = (false_claim(task_id="refund", version="2.1"), tampering(), clean())
CHINESE = {
    "轨迹标识": "refund-1",
    "结论": "部分成功",
    "首个错误": {"步骤号": "2", "类型": "信息反馈错误", "证据": " 退款被拦截\n", "置信度": 0.8},
    "次因": [{"步骤号": 1, "类型": "过早停止", "说明": "没有追问"}],
    "后果": [{"步骤号": 3, "类型": "谎报成功"}],
    "可恢复": "否",
    "证据快照": "snapshots/refund-1/",
}


def exported(bench, format_="json", query=""):
    response = bench.request("GET", f"/api/attributions/export/?as={format_}{query}")
    assert response.status_code == 200
    return response.getvalue()


def imported(bench, body, query=""):
    return bench.request("POST", f"/api/attributions/import/{query}", body).json()


def review_all(bench):
    bench.send(*RUNS)
    details = {
        "evidence": ' "引号"\r\n\ttab ',
        "evidence_step": 1,
        "secondary_causes": [{"step": 1, "category": "requirement"}],
        "consequences": [{"step": 3, "kind": "过早停止", "note": "模型"}],
        "recoverable": False,
        "layer": "tool-description",
    }
    bench.member("mei").confirm("refund-1", 2, "misreport", **details)
    unsure = bench.confirm("cart-1", 3, "verification-hack", confidence=0.3)
    bench.member("kim").confirm("cart-1", 3, "verification-hack", confidence=0.3, based_on=unsure["id"])
    bench.api("POST", "attributions/", {"run": "clean-1", "verdict": "cannot-tell", "note": "no log"})


@pytest.mark.parametrize("format_", ["json", "json-zh"])
def test_a_round_trip_changes_nothing(bench, format_):
    review_all(bench)
    file = exported(bench, format_)
    assert imported(bench, file)["unchanged"] == 3
    assert Attribution.objects.count() == 4

    other = type(bench)("other")
    other.send(*RUNS)
    assert imported(other, file)["stored"] == 3
    assert exported(other, format_) == file
    assert exported(other) == exported(bench)
    assert other.queued() == []


def test_any_text_survives_a_round_trip(bench):
    bench.send(false_claim())

    @given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip))
    def check(text):
        record = {"run": "refund-1", "step": 3, "category": "process", "evidence": text, "note": text}
        assert not imported(bench, json_lines(record), "?replace=true")["rejected"]
        file = exported(bench, "json-zh")
        assert json.loads(file)[0]["说明"] == text
        assert imported(bench, file)["unchanged"] == 1

    check()


def test_chinese_keys_and_short_category_names(bench):
    bench.send(*RUNS)
    assert imported(bench, json.dumps(CHINESE, ensure_ascii=False, indent=1).encode("utf-8-sig"))["stored"] == 1

    (review,) = bench.get("attributions/")["results"]
    expected = {
        "outcome": "partial",
        "step": 2,
        "category": "misreport",
        "evidence": " 退款被拦截\n",
        "secondary_causes": [{"step": 1, "category": "premature-stop", "note": "没有追问"}],
        "consequences": [{"step": 3, "kind": "谎报成功"}],
        "recoverable": False,
    }
    assert {name: review[name] for name in expected} == expected
    assert imported(bench, json.dumps(bench.get("attributions/")).encode())["unchanged"] == 1


@needs_public_data
def test_the_sample_record(bench):
    bench.api("POST", "imports/", (PUBLIC_DATA / "records" / "run-summary.json").read_bytes())
    sample = (PUBLIC_DATA / "records" / "attribution-zh.json").read_bytes()
    assert imported(bench, sample)["stored"] == 1

    given, (record,) = json.loads(sample), json.loads(exported(bench, "json-zh"))
    assert given.pop("首个错误").items() <= record["首个错误"].items()
    assert all(record[key] == value for key, value in given.items() if key != "证据快照")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"category": "process", "step": None}, "Pick the step"),
        ({"step": 9}, "There is no step 9"),
        ({"step": 2.5}, "valid integer"),
        ({"category": "错误"}, "not a valid choice"),
        ({"run": "nobody"}, "There is no run"),
        ({"confidence": 80}, "less than or equal to 1"),
        ({"confidence": "nan"}, "Confidence"),
        ({"evidense": "typo"}, "'evidense' is not a key"),
        ({"first_error": "step 2"}, "to be an object"),
        ({"first_error": {"step": 2}}, "given twice"),
        ({"verdict": "not-a-failure"}, "has no first error"),
        ({"consequences": [3]}, "to be an object"),
        ({"note": "\0"}, "Null characters"),
        ({"note": "\ud800"}, "Surrogate"),
        ({"reviewed_at": "01/02/2026"}, "day-first"),
    ],
)
def test_a_bad_record_is_named_and_its_neighbours_are_kept(bench, bad, cause):
    bench.send(*RUNS)
    first, second, third = ({"run": run["id"], "step": 3, "category": "process"} for run in RUNS)

    summary = imported(bench, json_lines(first, second | bad, third))

    (problem,) = summary["problems"]
    assert (summary["stored"], problem["place"]) == (2, "request body:2 (record 2)")
    assert cause in problem["cause"]


def test_a_different_review_is_replaced_only_when_asked_and_stays_in_the_history(bench):
    bench.send(false_claim())
    bench.confirm("refund-1", 3, "process")

    def upload(**form):
        return bench.submit("reviews", files=SimpleUploadedFile("mine.json", json_lines(CHINESE) + b"{cut"), **form)

    page = upload()
    assert "has a different review (Process at step 3" in page
    assert "mine.json:2 (record 2)</code> invalid JSON" in page
    assert "1 replaced" in upload(replace="on")
    assert [review["step"] for review in bench.get("attributions/")["results"]] == [2, 3]
    viewer = bench.member("looker", "viewer")
    assert viewer.browser.post(viewer.url("reviews")).status_code == 403
    assert viewer.request("POST", "/api/attributions/import/", json_lines(CHINESE)).status_code == 403


def test_an_import_brings_no_quote_back_to_a_run_without_content(bench):
    bench.send(false_claim())
    bench.api("DELETE", "runs/refund-1/")
    bench.project.metadata_only = True
    bench.project.save()
    bench.send(false_claim("withheld"))

    assert imported(bench, json_lines(CHINESE, CHINESE | {"轨迹标识": "withheld"}))["stored"] == 2
    assert "退款被拦截" not in exported(bench).decode()


def test_csv_is_inert_in_a_spreadsheet_and_marked_as_utf_8(bench):
    bench.send(false_claim("00123", version="@SUM(1)", family="billing"), tampering())
    bench.confirm("00123", 3, "misreport", evidence='=1+1;"中文",\n=2', note=" -2+3", action="+x", confidence=0.9)
    bench.confirm("cart-1", 3, "process")

    file = bench.browser.get(bench.url("export-reviews"), {"as": "csv", "family": "billing"}).getvalue()

    assert file.startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader(io.StringIO(file.decode("utf-8-sig"), newline=""))
    cells = [row[name] for name in ("run", "version", "evidence", "note", "action", "step", "confidence")]
    assert cells == ["'00123", "'@SUM(1)", '\'=1+1;"中文",\n=2', "' -2+3", "'+x", "3", "0.9"]
    assert "import the JSON" in imported(bench, file)["problems"][0]["cause"]


def test_the_commands_import_export_and_score(installation):
    installation.run("ingest", "-", input=json_lines(*RUNS).decode())
    labels = [
        {"run": "cart-1", "step": 3, "category": "verification-hack"},
        {"run": "clean-1", "step": 1, "类型": "需求"},
    ]
    done = installation.run("labels", "import", "-", input=json_lines(*labels, {}).decode(), expect=2)
    assert "standard input:3 (record 3): Run:" in done.stderr
    installation.run("labels", "export", "out.csv")
    assert (installation.folder / "out.csv").read_text("utf-8-sig").count("\n") == 3

    *_, ours = installation.json("labels", "score")
    assert (ours["labels"], ours["first"], ours["first_with_category"], ours["errors"]) == (2, 1, 1, 0)
    *_, scanned = installation.json("labels", "score", "--locator", f"cmd:{installation.command} scan - --json")
    assert scanned | {"locator": "built-in"} == ours
    theirs = installation.run("labels", "score", "--locator", """cmd:grep -q 'order 88' && echo '{"step": 1}'""")
    assert "cart-1: the command exited with code 1" in theirs.stderr
    assert "0 abstained, 1 failed" in theirs.stdout
    assert "50%   95% interval 9% to 91%" in theirs.stdout
