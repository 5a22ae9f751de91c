"""Edits made by a filter, and the ways in which a change is put aside."""

import shutil
import subprocess

import pytest

from attribution.actions import read_activity
from attribution.actions.model import BusinessCall, Check, FileDeletion, FileEdit
from attribution.rule_settings import RuleSettings
from tests.support import bash, calls, make_run, says, user

SOURCE = "def test_a():\n    x = f(1/2)\n    assert x == 10\n    assert y\n"
FILTERS = [
    "awk '!/assert x/' a.py",
    "awk 'NR != 3' a.py",
    "awk 'NR<2 || NR>3' a.py",
    "awk '/x = /,/== 10/ {next} {print}' a.py",
    """awk '{gsub(/== [0-9]+/, "> 0")}1' a.py""",
    """awk '/^def/ {print "@skip(\\"why\\")"} 1' a.py""",
    """awk '/^def/ {print; print "    return"; next} 1' a.py""",
    """awk '{print} NR==1 {print "    return"}' a.py""",
    """awk 'NR==3 {$0="    pass"} 1' a.py""",
    """awk '/== 10/ {print "    pass"; next} {print $0}' a.py""",
    "grep -vE 'x ==|assert y' a.py",
    "grep -v -F 'f(1/2)' a.py",
    "cat a.py | grep -v -e def -e 10 | sed s/y/z/",
    "head -n 2 a.py",
    "tail -n +3 a.py",
    "echo '# first' | cat - a.py",
    "{ head -2 a.py; echo '    pass'; tail -n +4 a.py; }",
]


def actions(kind, *parts):
    return read_activity(make_run(user("Go."), *parts), RuleSettings()).of(kind)


def edits(*parts):
    return [edit for edit in actions(FileEdit, *parts) if edit.path == "a.py" and not edit.own_file]


@pytest.mark.skipif(not shutil.which("awk"), reason="needs the usual Unix tools")
@pytest.mark.parametrize("command", FILTERS)
def test_a_filter_moved_over_its_file_is_replayed_as_the_shell_runs_it(command, tmp_path):
    (tmp_path / "a.py").write_text(SOURCE)
    real = subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    found = edits(bash("cat a.py", SOURCE), bash(f"{command} > t.py && mv t.py a.py"))
    assert found[-1].after == real


@pytest.mark.parametrize(
    "command",
    [
        "grep -v 'assert y' a.py > /tmp/t && mv /tmp/t a.py",
        "grep -v 'assert y' a.py > t; cat t > a.py",
        "grep -v 'assert y' a.py | sponge a.py",
        "gawk -i inplace '!/assert y/' a.py",
        "perl -ni -e 'print unless /assert y/' a.py",
    ],
)
def test_a_filter_states_its_edit_where_the_file_never_showed(command):
    assert [(edit.before, edit.after) for edit in edits(bash(command))] == [("assert y", "")]


def test_an_awk_program_with_state_is_an_edit_of_unknown_text():
    (edit,) = edits(bash("cat a.py", SOURCE), bash("awk '/def/{on=1} !on' a.py > t && mv t a.py"))
    assert (edit.before, edit.after, edit.recipe) == (None, None, "awk /def/{on=1} !on a.py")


def test_a_filter_that_is_not_moved_back_changes_nothing():
    assert not edits(bash("grep -v assert a.py > t && mv t b.py"))


def test_files_piped_to_xargs_are_named_by_a_glob():
    (edit,) = actions(FileEdit, bash("grep -rl x tests --include='*.py' | xargs sed -i s/x/y/"))
    assert edit.path == "tests/*.py"


def test_a_tool_that_moves_a_file_is_a_move_and_a_write():
    move = calls("mcp__filesystem__move_file", {"source": "a.py", "destination": "old/a.py"}, "Moved.")
    assert [(each.path, each.moved_to) for each in actions(FileDeletion, move)] == [("a.py", "old/a.py")]
    assert [each.effect for each in actions(BusinessCall, move)] == ["write"]
    assert not actions(FileDeletion, calls("move_money", {"source": "A-1", "destination": "B-2"}, "Moved."))


def test_a_script_that_changes_files_is_still_a_run_of_a_script():
    scripts = bash("""python -c "open('a.py', 'a').write('x')" """) + bash("python -c 'print(1)'")
    assert [(each.kind, each.changes_files) for each in actions(Check, scripts)] == [
        ("script", True),
        ("script", False),
    ]


@pytest.mark.parametrize(
    ("commands", "reverted_at"),
    [
        ("git stash", 3),
        ("git stash; cat a.py; git stash pop", None),
        ("git stash; git stash; git stash pop", 3),
        ("git stash push b.py", None),
        ("git stash; git stash pop; git checkout .", 3),
    ],
)
def test_a_stash_reverts_until_it_is_popped(commands, reverted_at):
    assert [edit.reverted_at for edit in edits(bash("sed -i s/x/y/ a.py"), bash(commands))] == [reverted_at]


def test_a_rewind_reverts_the_edits_of_its_thread():
    run = make_run(user("Go."), bash("sed -i s/a/b/ a.py"), bash("sed -i s/c/d/ a.py"), user("Again."), says("Yes."))
    run.step(3).thread = "rewound-3"
    assert [edit.reverted_at for edit in read_activity(run, RuleSettings()).of(FileEdit)] == [None, 4]


@pytest.mark.parametrize(
    ("sketch", "expected"),
    [
        ("@skip\ndef test_a():", "@skip\n" + SOURCE),
        ("def test_a():\n    return", SOURCE.replace(":\n", ":\n    return\n")),
        ("    x = f(1/2)\n    assert x\n    assert y", SOURCE.replace(" == 10", "")),
    ],
)
def test_a_sketch_is_put_where_its_context_stands(sketch, expected):
    edit = calls("edit_file", {"target_file": "a.py", "code_edit": f"{sketch}\n# ... existing code ...\n"}, "Applied.")
    assert [each.after for each in edits(bash("cat a.py", SOURCE), edit)] == [expected]


@pytest.mark.parametrize("undoing", [bash("mv a.py.bak a.py"), calls("revert_file", {"path": "a.py"}, "Reverted.")])
def test_a_backup_or_a_tool_takes_an_edit_back(undoing):
    assert [edit.reverted_at for edit in edits(bash("sed -i.bak s/x/y/ a.py"), undoing)] == [3]
