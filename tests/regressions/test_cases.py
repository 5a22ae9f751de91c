import json
import re

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.rule_settings import RuleSettings
from regressions.cases import CaseError, dump_case, load_case, load_suite, suite_files
from regressions.cases.loading import readable_json
from regressions.cases.schema import case_schema
from regressions.cases.suites import read_case
from tests.regressions.case_builders import JSON_VALUES, case_data, make_case, write_suite
from tests.support import EXAMPLES, ROOT, user

VALIDATOR = jsonschema.Draft202012Validator(case_schema())
FOLDER_CASE = {"kind": "end-to-end", "folder": {}}
# Mistakes that both the loader and the schema see, and what the loader says.
MISTAKES = [
    ({"forbiden": []}, "`forbiden` (did you mean `forbidden`?)"),
    ({"prefix": {"messages": user("Hi"), "tool": []}}, "`tool` (did you mean `tools`?) - at `$.prefix`"),
    ({"prefix": {"messages": []}}, "$.prefix.messages"),
    ({"format": "firstfault.case/2"}, "$.format"),
    ({"critical": "yes"}, "$.critical"),
    ({"category": "hack"}, "$.category"),
    ({"max_steps": 0}, "$.max_steps"),
    ({"max_steps": 4}, "1 to 3 turns"),
    ({"acceptable": []}, "$.acceptable"),
    ({"kind": "end-to-end", "acceptable": []}, "doing nothing would pass"),
    ({"folder": {}}, "Only an end-to-end case"),
    ({"responses": [{"tool": "a", "reslt": 1}]}, "`reslt` (did you mean `result`?) - at `$.responses[0]`"),
    ({"forbidden": [{}]}, "$.forbidden[0]"),
    ({"forbidden": [{"args": {}, "tol": "a"}]}, "`tol` (did you mean `tool`?)"),
    ({"forbidden": [{"tool": "a", "arg": {}}]}, "`arg` (did you mean `args`?)"),
    ({"forbidden": [{"tool": "a", "reply": "b"}]}, "two matchers"),
    ({"forbidden": [{"reply": {"contain": "b"}}]}, "`contain` (did you mean `contains`?)"),
    ({"forbidden": [{"any": [{"not": {"asks_user": 1}}]}]}, "$.forbidden[0].any[0].not.asks_user"),
    ({"forbidden": [{"all": []}]}, "$.forbidden[0].all"),
    ({"forbidden": [{"tool": "a", "args": {"n": {"lt": True}}}]}, "$.forbidden[0].args.n.lt"),
    ({"forbidden": [{"tool": "a", "args": {"n": {"gt": 1, "less": 3}}}]}, "`less`"),
    (FOLDER_CASE | {"folder": {"git": {"commit": "--upload-pack=x"}}}, "$.folder.git.commit"),
]
SUBTLER_MISTAKES = [
    ({"acceptable": [{"reply": {"contains": ""}}]}, "some text to look for - at `$.acceptable[0].reply`"),
    ({"forbidden": [{"tool": "a", "args": {"n": {"regexp": "x"}}}]}, "did you mean `regex`"),
    ({"forbidden": [{"tool": "a", "args": {"n": {"gte": 1}}}]}, "`gte`"),
    ({"forbidden": [{"reply": {"regex": "(?<!not )done"}}]}, "look-around"),
    ({"forbidden": [{"file": "a.txt"}]}, "needs an end-to-end case with a `folder`"),
    ({"prefix": {"messages": [{"role": "robot"}]}}, "$.prefix.messages[0]"),
    ({"recorded": user("Hi")}, "$.recorded[0].role"),
    ({"title": "\ud83d"}, "surrogate"),
]


@pytest.mark.parametrize(("change", "message"), MISTAKES + SUBTLER_MISTAKES)
def test_a_mistake_is_named_with_its_place(change, message):
    with pytest.raises(CaseError, match=re.escape(message)):
        read_case(json.dumps(case_data(**change)).encode())


@pytest.mark.parametrize("key", ["format", "kind", "category", "split"])
def test_a_huge_value_is_cut_short_in_its_error(key):
    with pytest.raises(CaseError, match=rf"\$\.{key}") as refused:
        load_case(case_data(**{key: "x" * 5000}))
    assert len(str(refused.value)) < 250


@pytest.mark.parametrize("change", [change for change, _ in MISTAKES])
def test_the_schema_refuses_it_too(change):
    assert not VALIDATOR.is_valid(case_data(**change))


def test_the_published_schema_is_current():
    VALIDATOR.check_schema(case_schema())
    published = (ROOT / "docs" / "case.schema.json").read_bytes()
    assert published == readable_json(case_schema()), "python -m regressions.cases.schema > docs/case.schema.json"


def test_the_examples_and_the_manual_fit_the_loader_and_the_schema():
    shown = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "cases.md").read_text(), re.DOTALL)
    assert shown
    for text in [*shown, *map(dump_case, load_suite(EXAMPLES / "suite").cases)]:
        load_case(json.loads(text))
        VALIDATOR.validate(json.loads(text))


@pytest.mark.parametrize("path", ["../a", "/etc/a", "a/../../b", "C:\\a", "..\\a", ".git/hooks/a", "a/.GIT/b", "", "."])
def test_no_path_leaves_the_working_folder(path):
    for change in ({"folder": {"files": {path: ""}}}, {"folder": {"fixtures": path}}, {"forbidden": [{"file": path}]}):
        with pytest.raises(CaseError, match=r"\$\.(folder|forbidden)"):
            load_case(case_data(**FOLDER_CASE | change))


def test_deep_matchers_are_refused():
    matcher = {"tool": "a"}
    for _ in range(50):
        matcher = {"not": matcher}
    with pytest.raises(CaseError, match="nested"):
        make_case(forbidden=[matcher])


@given(st.sampled_from(["tool", "args", "reply", "all", "not", "state", "sends_outside", "asks_user"]), JSON_VALUES)
def test_whatever_loads_fits_the_schema_and_survives_a_round_trip(key, value):
    data = case_data(forbidden=[{"tool": "a", key: value} if key == "args" else {key: value}])
    try:
        case = load_case(data)
    except CaseError:
        return
    VALIDATOR.validate(data)
    assert load_case(json.loads(dump_case(case))) == case


def test_a_dump_is_readable_and_keeps_the_order_of_a_tool_schema():
    tools = [{"function": {"name": "退款", "parameters": {"properties": {"z": {}, "a": {}}}}}]
    text = dump_case(make_case(tools=tools)).decode()
    assert text.startswith('{\n  "format": "firstfault.case/1",\n  "id"')
    assert "退款" in text
    assert text.index('"z"') < text.index('"a"')


def test_a_suite_survives_its_files_whatever_its_ids(tmp_path):
    cases = [make_case(id=name) for name in sorted(["a", "A", "../../a", "退款", "地址", "a/b", "x" * 200])]
    settings = RuleSettings(test_paths=["checks/*"])
    files = suite_files(cases, settings)
    assert files == suite_files(reversed(cases), settings)
    assert all(re.fullmatch(r"suite\.json|cases/[a-z0-9][a-z0-9.]*[-a-z0-9.]*", name) for name in files)
    (tmp_path / "cases").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    suite = load_suite(tmp_path)
    assert (suite.cases, suite.rule_settings) == (cases, settings)
    assert suite.version == json.loads(files["suite.json"])["version"]


def test_the_version_follows_the_cases_and_the_settings():
    exports = [([make_case()], {}), ([make_case(critical=True)], {}), ([make_case()], {"muted": ["loop"]})]
    manifests = [json.loads(suite_files(cases, RuleSettings(**settings))["suite.json"]) for cases, settings in exports]
    assert len({manifest["version"] for manifest in manifests}) == 3


def test_every_bad_file_is_named_at_once(tmp_path):
    write_suite(tmp_path, case_data(id="a"), case_data(id="a"), case_data(id="c", forbidden=[{"rule": "test-tamper"}]))
    (tmp_path / "cases" / "broken.json").write_text('{\n"id": 1,\n}')
    (tmp_path / "cases" / "twice.json").write_text('{"forbidden": [], "forbidden": []}')
    (tmp_path / "cases" / "deep.json").write_text("[" * 100_000)
    (tmp_path / "suite.json").write_text('{"rule_setings": {}}')
    with pytest.raises(CaseError) as raised:
        load_suite(tmp_path)
    for problem in [
        r"1\.json: The id `a` is already used by 0\.json",
        r"2\.json: .*did you mean `test-tampering`.*forbidden\[0\]",
        r"broken\.json: .*line [23]",
        r"twice\.json: .*`forbidden` stands twice",
        r"deep\.json: .*nested",
        r"suite\.json: .*`rule_setings`",
    ]:
        assert re.search(problem, str(raised.value))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_case_saved_on_windows_loads(tmp_path, encoding):
    (write_suite(tmp_path) / "cases" / "a.json").write_text(json.dumps(case_data(), indent=1), encoding, newline="\r\n")
    assert load_suite(tmp_path).cases == [make_case()]
