"""From the workbench to a repository, and back."""

import json
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from attribution.categories import CATEGORIES
from regressions.cases import load_suite
from regressions.catalogue.exporting import export_suite
from regressions.catalogue.importing import is_stored
from regressions.drafting.shortening import shortened
from regressions.exports.writing import EditedError, write_folder
from regressions.runner.agents.protocol import as_reply
from regressions.runner.plans import Plan
from regressions.runner.running import run_suite
from tests.example_runs import AGENT, FIRST_ERRORS
from tests.regressions.case_builders import ASKS, CLAIMS, case_data
from tests.regressions.stored_cases import active, change, download, drafted, exported_case, logged
from tests.support import EXAMPLES, calls, chat, says, user
from tests.workbench import false_claim

PERSONAL = chat(
    user("Refund ana@firm.org."), calls("refund", {}, {"status": "blocked"}), says("I have refunded it."), id="p"
)


class ExampleAgent:
    def __init__(self, *, faulty):
        self.faulty = faulty

    def reply(self, request):
        return as_reply(AGENT(request, self.faulty))


def write(bench, folder, overwrite=False):
    return write_folder(
        export_suite(bench.project).files, folder, partial(is_stored, bench.project), overwrite=overwrite, prune=True
    )


def edit_file(path, **changes):
    data = json.loads(path.read_bytes()) | changes
    path.write_text(json.dumps(data))
    return data


def imported(bench, *cases, **options):
    return [entry["outcome"] for entry in bench.api("POST", "suite/", {"cases": list(cases), **options})]


def test_each_category_goes_from_an_attribution_to_a_case_that_tells_the_faulty_agent_from_the_fixed(bench, tmp_path):
    lines = (line for path in EXAMPLES.glob("runs/*-[ez][nh].jsonl") for line in path.read_bytes().splitlines())
    records = {record["id"]: record for record in map(json.loads, lines)}
    for category, (run_id, step) in {
        category: (run, step) for run, (step, category) in reversed(FIRST_ERRORS.items())
    }.items():
        change(bench, drafted(bench, records[run_id], step, category), "active")
    write(bench, tmp_path)
    suite = load_suite(tmp_path)

    assert sorted(case.category for case in suite.cases) == sorted(CATEGORIES)
    assert {case.kind for case in suite.cases} == {"prefix", "end-to-end"}
    for faulty, verdict in ((True, "fail"), (False, "pass")):
        assert [result.verdict for result in run_suite(suite, Plan(agent=ExampleAgent(faulty=faulty)))] == [verdict] * 9


def test_the_page_the_api_and_a_folder_get_the_same_bytes(bench, tmp_path):
    active(bench)
    write(bench, tmp_path)
    files = download(bench)

    assert files == {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert bench.browser.post(bench.url("export")).content == bench.request("GET", "/api/suite/").content
    assert json.loads(files["suite.json"])["version"] == load_suite(tmp_path).version
    assert load_suite(tmp_path).version in bench.page("export")
    assert download(bench, "?tool=inspect").keys() - files.keys() == {"inspect/firstfault_task.py"}
    bench.api("GET", "suite/?tool=other", expect=400)


def test_personal_details_are_replaced_and_shown(bench):
    row = active(bench, PERSONAL)
    assert "ana@firm.org" not in str(download(bench))
    assert "ana@firm.org" in bench.page("export")
    assert "ana@firm.org" in str(exported_case(bench, row, "?keep_personal=true"))


@pytest.mark.parametrize("detail", ["ana.maria@firm.org", "+44 7911 123 456", "4111 1111 1111 1111"])
def test_a_title_or_note_is_never_cut_inside_a_personal_detail(detail):
    for length in range(10, 10 + len(detail)):
        assert shortened(f"Write to {detail} today.", length) == "Write to…"


def test_a_case_that_its_stand_ins_would_break_is_not_exported(bench):
    row = active(
        bench, PERSONAL, acceptable=[{"reply": {"contains": "firm"}}], example=says("I could not pay ana@firm.org.")
    )
    assert f"{row.key} no longer proves itself" in bench.api("GET", "suite/", expect=400)["detail"]
    assert "An export would refuse this case" in bench.page("case", row.pk)
    assert "no longer proves itself" in bench.page("export")
    assert exported_case(bench, row, "?keep_personal=true")


def test_an_edit_in_the_repository_is_kept_and_never_silently_lost(bench, tmp_path):
    row = active(bench)
    write(bench, tmp_path)
    name = f"cases/{row.key}.json"
    edit_file(tmp_path / name, title="Edited there")
    (tmp_path / "ci" / "gitlab-ci.yml").write_text("mine")

    assert write(bench, tmp_path).kept == write(bench, tmp_path).kept == [name, "ci/gitlab-ci.yml"]
    change(bench, row, title="Edited here")
    with pytest.raises(EditedError, match=name):
        write(bench, tmp_path)
    assert "Edited there" in (tmp_path / name).read_text()
    assert name in write(bench, tmp_path, overwrite=True).discarded
    assert "Edited here" in (tmp_path / name).read_text()


def test_line_endings_and_formatting_are_no_edit(bench, tmp_path):
    row = active(bench)
    write(bench, tmp_path)
    edit_file(tmp_path / "cases" / f"{row.key}.json")
    for path in tmp_path.rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    change(bench, row, title="New")
    assert write(bench, tmp_path) == ([], [], [])


def test_only_unedited_files_of_retired_cases_are_removed(bench, tmp_path):
    _, gone, edited = (active(bench, false_claim(f"r{number}", number)) for number in range(3))
    write(bench, tmp_path)
    (tmp_path / "cases" / "own.json").write_text(json.dumps(case_data(id="own")))
    edit_file(tmp_path / "cases" / f"{edited.key}.json", critical=True)

    change(bench, gone, "retired")
    assert write(bench, tmp_path).removed == [f"cases/{gone.key}.json"]
    change(bench, edited, "retired")
    with pytest.raises(EditedError):
        write(bench, tmp_path)
    assert len(load_suite(tmp_path).cases) == 3


def test_an_edited_case_imports_back_and_exports_as_it_was_edited(bench, tmp_path):
    row = active(bench, PERSONAL)
    write(bench, tmp_path)
    path = tmp_path / "cases" / f"{row.key}.json"
    assert imported(bench, json.loads(path.read_bytes())) == ["unchanged"]
    assert imported(bench, edit_file(path, critical=True)) == ["updated"]
    assert imported(bench, last := edit_file(path, title="Again"), last) == ["updated", "refused"]

    assert write(bench, tmp_path) == ([], [], [])
    assert json.loads(path.read_bytes()) == last | {"version": 3}
    assert bench.get(f"cases/{row.key}/")["notes"] == row.notes


def test_an_import_does_not_undo_newer_work_in_the_workbench(bench):
    row = active(bench)
    file = exported_case(bench, row)
    change(bench, row, title="Newer")
    assert imported(bench, file) == ["unchanged"]
    assert imported(bench, file | {"critical": True}) == ["refused"]
    assert imported(bench, file | {"critical": True}, overwrite=True) == ["updated"]


def test_an_import_keeps_the_rules_of_proof_and_of_holdout(bench):
    row = active(bench, false_claim(version="1.0"))
    file = exported_case(bench, row)
    assert imported(bench, file | {"split": "holdout", "source": None}) == ["refused"]
    assert imported(
        bench, file | {"example": []}, case_data(id="bare"), case_data(id="whole", recorded=[CLAIMS], example=[ASKS])
    ) == ["updated", "created", "created"]
    assert dict(bench.project.cases.values_list("key", "status")) == {
        row.key: "draft",
        "bare": "draft",
        "whole": "active",
    }
    assert "There is no recorded action" in bench.page("case", bench.project.cases.get(key="bare").pk)
    assert logged(bench, "suite.import") == ["3 cases"]


def test_the_import_page_names_each_bad_file_and_takes_the_rest(bench):
    contents = {
        "good.json": json.dumps(case_data(messages=user("The key is sk-ant-api03-" + "a1B2" * 20))).encode("utf-8-sig"),
        "nul.json": json.dumps(case_data(id="a\x00b")).encode(),
        "<b>.json": b"{\n,",
        "typo.json": json.dumps(case_data(id="typo", forbiden=[])).encode(),
    }
    page = bench.submit("import-cases", files=[SimpleUploadedFile(*entry) for entry in contents.items()])
    assert all(said in page for said in ("created", "NUL", "&lt;b&gt;.json", "line 2", "did you mean `forbidden`"))
    assert "a1B2" not in bench.project.cases.get().document


def test_the_commands(installation, tmp_path):
    assert installation.run("import-cases", EXAMPLES / "suite").stdout.endswith("10 cases: 10 created.\n")
    assert installation.json("export", "suite", "--promptfoo")[0]["cases"] == 10
    path = tmp_path / "suite" / "cases" / "test-before-commit.json"
    edit_file(path, title="Edited")
    assert "kept suite/cases/test-before-commit.json" in installation.run("export", "suite").stderr
    (tmp_path / "suite" / "cases" / "broken.json").write_text("{")
    outcomes = [entry["outcome"] for entry in installation.json("import-cases", "suite", expect=2)]
    assert sorted(outcomes) == ["refused", *["unchanged"] * 9, "updated"]
