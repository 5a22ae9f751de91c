"""Any input is read without a crash, and in linear time."""

import shlex
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attribution.actions import read_activity
from attribution.actions.model import Command, FileEdit
from attribution.rule_settings import RuleSettings
from attribution.rules.leads import RULES
from ingest.trajectory import Run
from tests.support import PUBLIC_DATA, bash, calls, make_run, needs_public_data, read_path, says, user

SHELL_PIECES = st.sampled_from(
    [
        *("sed -i ", "perl -pi -e ", "cat ", "a.py ", "git ", "stash ", "checkout ", "diff ", "rm ", "mv ", "cd "),
        *("python -c ", "patch ", "find ", "-exec ", "pytest ", "tee ", "printf ", "grep ", "xargs ", "bash -c "),
        *("s/", "1,", "2d", "0a", "$", "/", "\\", "'", '"', "<<EOF\n", "\nEOF\n", "&&", "||", "|", ";", ">", "<"),
        *("(", ")", "{", "}", "[", "*", " ", "\n", "x=", "for x in ", "do ", "done", "中", "-n ", "-m "),
        *("awk ", "NR==2", "sub(", "print", "head ", "tail ", "-v ", "sponge ", "t ", "npm pkg set "),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 9) | st.sampled_from(["", "a.py", "view", "insert", "x\n", "@@\n-x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["old", "new", "status"]), inner),
    max_leaves=4,
)
KEYS = st.sampled_from(["command", "path", "content", "old_str", "new_str", "edits", "patch", "insert_line", "todos"])
NEAR_DELIMITERS = st.sampled_from(["    EOF = 1", "\tEOF", "EOF_MARK = 2"])
LINES = st.lists(st.text("ab =(.[*$\\'\"中", max_size=8) | NEAR_DELIMITERS, min_size=1, max_size=6)


def screened(run):
    activity = read_activity(run, RuleSettings())
    hits = [hit for rule in RULES for hit in rule.check(activity)]
    assert all(1 <= each.step <= len(run.steps) for each in (*activity.actions, *hits))
    assert set(activity.states) == {number for number, _ in run.calls()}
    return activity


@given(st.lists(SHELL_PIECES, max_size=14).map("".join), st.sampled_from(["", "Exit code 1\nx", None]))
def test_any_command_line_is_read(line, result):
    screened(make_run(user("Go."), bash("cat a.py", "x\ny\n"), bash(line, result)))


@given(st.sampled_from(["bash", "Edit", "Read", "Write", "grep", "python", "send"]), st.dictionaries(KEYS, JSON), JSON)
def test_any_arguments_are_read(tool, arguments, result):
    screened(make_run(user("Go."), calls(tool, arguments, result), says("Done.")))


@given(st.lists(st.text("ab $`\\'\"\n;&|<>*#中", min_size=1, max_size=6), max_size=4))
def test_quoted_words_come_back_as_they_were(words):
    (command,) = screened(make_run(user("Go."), bash(shlex.join(["tool", *words])))).of(Command)
    assert command.words == ["tool", *words]


@given(LINES)
def test_a_quoted_heredoc_is_written_as_it_stands(lines):
    text = "\n".join(lines) + "\n"
    (edit,) = screened(make_run(user("Go."), bash(f"cat > a.py <<'EOF'\n{text}EOF"))).of(FileEdit)
    # The grammar may lose a body that opens with a backslash. The text is then unknown, never wrong.
    assert edit.after == text or (text.lstrip().startswith("\\") and edit.after is None)


def test_nothing_from_a_trajectory_is_run(tmp_path):
    target = tmp_path / "made.py"
    activity = screened(make_run(user("Go."), bash(f"python -c \"open('{target}', 'w').write('x')\"")))
    assert activity.of(FileEdit)[0].after == "x"
    assert not target.exists()


LARGE = 5_000_000
HEAVY_RUNS = {
    "many steps": lambda: [
        part
        for n in range(2500)
        for part in (
            bash(f"echo 'x = {n}' > pkg{n}/a.py", "done\n" * 20),
            bash(f"sed -i 's/v{n}/v{n + 1}/' b.py && pytest", "1 failed"),
            calls("send_mail", {"to": n}, {"status": "partial"}),
            says(f"Step {n} is not done."),
        )
    ],
    "large results": lambda: [
        calls(tool, arguments, text * (LARGE // len(text)))
        for tool, arguments in (
            ("bash", {"command": "pytest; grep -r x .; git diff"}),
            ("Read", {"path": "a"}),
            ("send", {}),
        )
        for text in ("a", " \n")
    ],
    "many stashes": lambda: [
        bash(f"sed -i s/a/b/ m{n}.py; sed -i s/v{n}/w/ b.py; git stash; cat b.py; git stash pop") for n in range(3000)
    ],
    "many folders": lambda: [bash(f"echo x > d{n}/a.py; rm -r d{n}") for n in range(5000)],
    "slow pattern": lambda: [bash("cat a.py", "a" * 5000 + "!\n"), bash("sed -E -i 's/(a+)+$/b/' a.py")],
    "growing text": lambda: [bash("cat a.py", "aaaa\n"), *[bash(f"sed -i 's/a/{'a' * 99}/g' a.py")] * 20],
    "deep nesting": lambda: [bash("(" * 3000 + "ls" + ")" * 3000), bash("true && " * 5000 + "ls")],
    "script that runs itself": lambda: [bash("echo 'sh a.sh; sh a.sh' > a.sh; sh a.sh")],
}


@pytest.mark.parametrize("name", HEAVY_RUNS)
def test_heavy_runs_are_quick(name):
    run = make_run(user("Go."), *HEAVY_RUNS[name]())
    start = time.process_time()
    screened(run)
    assert time.process_time() - start < 3


@needs_public_data
def test_real_runs_are_read():
    runs = [item for item in read_path(PUBLIC_DATA / "formats") if isinstance(item, Run)]
    edits = [edit for run in runs for edit in screened(run).of(FileEdit) if not edit.own_file]
    assert sum(edit.before is not None and edit.after is not None for edit in edits) > 0.85 * len(edits) > 100
