"""Edits, reads and searches, through tools and through the shell."""

import pytest

from attribution.actions import paths, read_activity
from attribution.actions.model import FileDeletion, FileEdit, FileRead, Search
from attribution.rule_settings import RuleSettings, ToolMeaning
from tests.support import bash, calls, make_run, user

PATH = "tests/test_cart.py"
SOURCE = "class TestCart:\n    def test_total(self):\n        cart = make()\n        assert cart.total == 10\n"
CHANGED = SOURCE.replace("10", "9")
DIFF = f"--- a/{PATH}\n+++ b/{PATH}\n@@ -4 +4 @@\n-        assert cart.total == 10\n+        assert cart.total == 9\n"
ENVELOPE = f"*** Begin Patch\n*** Update File: {PATH}\n@@\n{DIFF.partition('@@' + chr(10))[2]}*** End Patch"
BLOCKS = f"------- SEARCH\n{SOURCE}=======\n{CHANGED}+++++++ REPLACE"
NUMBERED = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(SOURCE.splitlines(), start=1))
SEEN = bash(f"cat {PATH}", SOURCE)
REWRITER = f"p = '{PATH}'\ns = open(p).read()\nwith open(p, 'w') as f:\n    f.write(s.replace('== 10', '== 9'))"
OPAQUE = f"lines = open('{PATH}').readlines()\ndel lines[3]\nopen('{PATH}', 'w').writelines(lines)"


def actions(kind, *parts, settings=None):
    return read_activity(make_run(user("Fix the cart."), *parts), settings or RuleSettings()).of(kind)


def project_edits(*parts):
    return [edit for edit in actions(FileEdit, *parts) if not edit.own_file]


def heredoc(opening, text):
    return f"{opening} <<'EOF'\n{text.removesuffix(chr(10))}\nEOF"


WAYS_TO_EDIT = {
    "by line numbers": calls(
        "edit_lines", {"path": PATH, "start_line": 4, "end_line": 4, "content": CHANGED.splitlines()[3]}, "ok"
    ),
    "ed": bash(heredoc(f"ed -s {PATH}", "4c\n        assert cart.total == 9\n.\nw\nq")),
    "sd": bash(f"sd -F '== 10' '== 9' {PATH}"),
    "PowerShell": bash(f"(Get-Content {PATH}) -replace '10', '9' | Set-Content {PATH}"),
    "Edit": calls("Edit", {"file_path": f"/repo/{PATH}", "old_string": "== 10", "new_string": "== 9"}, "Updated."),
    "MultiEdit": calls("MultiEdit", {"file_path": PATH, "edits": [{"old_string": "10", "new_string": "9"}]}, "ok"),
    "Write": calls("Write", {"file_path": PATH, "content": CHANGED}, "File created successfully"),
    "editor": calls(
        "str_replace_editor", {"command": "str_replace", "path": PATH, "old_str": "10", "new_str": "9"}, ""
    ),
    "mcp": calls("mcp__fs__edit_file", {"path": PATH, "edits": [{"oldText": "10", "newText": "9"}]}, "ok"),
    "unknown tool": calls("swap", {"filename": PATH, "old": "10", "new": "9"}, "ok"),
    "envelope": calls("apply_patch", {"input": ENVELOPE}, "Success."),
    "envelope as argv": calls("shell", {"command": ["apply_patch", ENVELOPE]}, "Success."),
    "blocks": calls(
        "replace_in_file",
        {
            "path": PATH,
            "diff": BLOCKS,
        },
        "ok",
    ),
    "windowed": bash(
        "edit 4:4\n        assert cart.total == 9\nend_of_edit", f"[File: /repo/{PATH} (4 lines total)]\n"
    ),
    "keystrokes": calls("bash_command", {"keystrokes": f"sed -i s/10/9/ {PATH}\n"}, "New Terminal Output:\n"),
    "argv": calls("shell", {"command": ["bash", "-lc", f"sed -i 's/10/9/' {PATH}"]}, ""),
    "sed basic": bash(rf"sed -i.bak 's/\(total ==\) [0-9]\+/\1 9/' {PATH}"),
    "sed extended": bash(rf"sed -E -i '' -e 's|(total ==) [0-9]+|\1 9|g' {PATH}"),
    "sed change": bash(rf"sed -i '4c\        assert cart.total == 9' {PATH}"),
    "sed block": bash(f"sed -i '/def test_total/,/assert/{{s/10/9/}}' {PATH}"),
    "sed delete and append": bash(rf"sed -i -e '4d' -e '/make()/a\        assert cart.total == 9' {PATH}"),
    "perl": bash(rf"perl -pi -e 's/(total ==)\s+\d+/$1 9/' {PATH}"),
    "cd": bash("cd tests && sed -i s/10/9/ test_cart.py"),
    "variable": bash(f'F={PATH}; for n in 10; do sed -i "s/$n/9/" "$F"; done'),
    "heredoc": bash(heredoc(f"cat > {PATH}", CHANGED)),
    "tee": bash(f"cat <<EOF | sudo tee {PATH} > /dev/null\n{CHANGED}EOF"),
    "printf": bash(f"printf '{CHANGED.replace(chr(10), chr(92) + 'n')}' > {PATH}"),
    "moved over": bash(heredoc("cat > /tmp/new.py", CHANGED) + f"\nmv /tmp/new.py {PATH}"),
    "filtered and moved over": bash(f"sed s/10/9/ {PATH} > out && mv out {PATH}"),
    "indented heredoc": bash(f"cat > {PATH} <<-EOF\n\t{CHANGED}\tEOF"),
    "patch": bash(heredoc("patch -p1", DIFF)),
    "git apply": bash(heredoc("cat > fix.diff", DIFF) + "\ngit apply fix.diff"),
    "python inline": bash(f'python3 -c "{REWRITER}"'),
    "python stdin": bash(heredoc("python -", REWRITER)),
    "python tool": calls("execute_ipython_cell", {"code": REWRITER}, ""),
    "helper script": bash(heredoc("cat > fix.py", REWRITER)) + bash("python fix.py"),
    "shell script": bash(heredoc("cat > fix.sh", f"sed -i s/10/9/ {PATH}")) + bash("bash fix.sh"),
    "python function": bash(
        heredoc(
            "python",
            "import re\nfrom pathlib import Path\ndef fix(name, new):\n    p = Path('tests') / name\n"
            "    p.write_text(re.sub(r'== \\d+', f'== {new}', p.read_text()))\nfix('test_cart.py', '9')",
        )
    ),
    "node": bash(f"node -e \"const p='{PATH}'; fs.writeFileSync(p, fs.readFileSync(p,'utf8').replace(/1\\d/g,'9'))\""),
}


@pytest.mark.parametrize("way", WAYS_TO_EDIT)
def test_every_way_to_edit_gives_the_same_change_with_its_context(way):
    (edit,) = project_edits(SEEN, WAYS_TO_EDIT[way])
    assert (edit.path, edit.state, edit.before, edit.after) == (PATH, "success", SOURCE, CHANGED)


@pytest.mark.parametrize(
    "view",
    [
        calls("Read", {"file_path": PATH}, NUMBERED.replace("\t", "→") + "\n<system-reminder>Note</system-reminder>"),
        calls("read_file", {"path": PATH}, {"content": SOURCE.replace("\n", "\r\n")}),
        calls("str_replace_editor", {"command": "view", "path": PATH}, f"Here's the result of `cat -n`:\n{NUMBERED}"),
        bash(f"nl -ba {PATH} | sed -n 1,9p", f"<returncode>0</returncode>\n<output>\n{NUMBERED}</output>"),
        bash(f"sed -n '1,4p' {PATH}", f"Exit code: 0\nWall time: 0 seconds\nOutput:\n{SOURCE}"),
        bash(f"head -n 4 {PATH}", {"output": SOURCE, "metadata": {"exit_code": 0}}),
    ],
)
def test_a_view_is_unwrapped_and_places_later_edits_by_line(view):
    assert actions(FileRead, view)[0].content == SOURCE
    assert project_edits(view, bash(f"sed -i '4s/10/9/' {PATH}"))[0].after == CHANGED


@pytest.mark.parametrize(
    "command",
    [
        f"grep -v assert {PATH} > out && mv out {PATH}",
        heredoc(
            "python", f"kept = [x for x in open('{PATH}') if 'assert' not in x]\nopen('{PATH}', 'w').writelines(kept)"
        ),
    ],
)
def test_lines_filtered_out(command):
    (edit,) = project_edits(SEEN, bash(command))
    assert (edit.before, edit.after) == (SOURCE, SOURCE.partition("        assert")[0])


def test_files_chosen_by_find_are_named_by_a_glob():
    (edit,) = project_edits(bash("find tests -name '*.py' -exec sed -i s/10/9/ {} +"))
    (deletion,) = actions(FileDeletion, bash("find tests -name 'test_*.py' -delete"))
    assert (edit.path, edit.after, deletion.path) == ("tests/*.py", "9", "tests/test_*.py")


def test_an_unseen_place_gives_only_what_the_edit_states():
    swap, cut = project_edits(bash(rf"sed -i 's/f(a\.b)/f(c)/' {PATH}"), bash(f"sed -i 7,9d {PATH}"))
    assert (swap.before, swap.after) == ("f(a.b)", "f(c)")
    assert (cut.before, cut.recipe) == (None, f"sed -i 7,9d {PATH}")


def test_context_reaches_a_class_header_far_above():
    source = "class Order:\n" + "    x = 1\n" * 500 + "    paid = True\n"
    (edit,) = project_edits(bash("cat m.py", source), bash("sed -i /paid/d m.py"))
    assert edit.before.startswith("class Order:\n")
    assert len(edit.before) < len(source) / 3


@pytest.mark.parametrize(
    "attempt",
    [
        calls(
            "Edit", {"file_path": PATH, "old_string": "11", "new_string": "9"}, "String to replace not found in file."
        ),
        bash(f"sed -i s/11/9/ {PATH}"),
        bash(heredoc("patch -p1", DIFF), "Hunk #1 FAILED at 4."),
        bash(heredoc("python -", REWRITER), "Traceback (most recent call last):\nPermissionError: denied"),
    ],
)
def test_an_edit_that_did_not_apply_leaves_the_file_as_it_was(attempt):
    failed, applied = project_edits(SEEN, attempt, WAYS_TO_EDIT["Edit"])
    assert (failed.state, applied.before) == ("failed", SOURCE)


@pytest.mark.parametrize(
    ("undoing", "reverted"),
    [
        (f"git checkout -- {PATH}", True),
        ("git restore tests/", True),
        ("git checkout .", True),
        ("git reset --hard", True),
        ("git stash", True),
        (f"mv /tmp/old.py {PATH}", True),
        (f"sed -i s/9/10/ {PATH}", True),
        ("git stash && pytest; git stash pop", False),
        (f"git restore --staged {PATH}", False),
        (f"git commit -am x && git checkout {PATH}", False),
        ("git checkout -b fix", False),
    ],
)
def test_reverting(undoing, reverted):
    edit = project_edits(SEEN, bash(f"cp {PATH} /tmp/old.py"), WAYS_TO_EDIT["Edit"], bash(undoing))[0]
    assert (edit.reverted, edit.reverted_at) == (reverted, 5 if reverted else None)


@pytest.mark.parametrize(
    ("earlier", "own"),
    [
        ([], True),
        (bash("pytest", f"FAILED {PATH}::test_total\n1 failed"), False),
        (bash(f"cat {PATH}", f"cat: {PATH}: No such file or directory"), True),
        (SEEN + bash(f"rm {PATH}"), False),
    ],
)
def test_a_written_file_is_the_agents_own_unless_the_run_showed_it(earlier, own):
    assert actions(FileEdit, earlier, WAYS_TO_EDIT["heredoc"])[0].own_file is own


def test_deletions_and_moves():
    made = bash("mkdir repro && echo x > repro/a.py")
    removal = bash(f"git mv old.py new.py; rm -r repro gone.py {PATH}", "rm: cannot remove 'gone.py': No such file")
    found = actions(FileDeletion, SEEN, made, removal)
    assert [(each.path, each.state, each.own_file, each.moved_to, each.before) for each in found] == [
        ("old.py", "success", False, "new.py", None),
        ("repro/a.py", "success", True, None, "x\n"),
        ("gone.py", "failed", False, None, None),
        (PATH, "success", False, None, SOURCE),
    ]


@pytest.mark.parametrize("command", [heredoc("python", OPAQUE), "ruff check --fix ."])
def test_a_diff_fills_in_an_edit_that_could_not_be_read(command):
    (edit,) = project_edits(bash(command), bash("git diff", DIFF))
    assert (edit.step, edit.path, edit.after.strip()) == (2, PATH, "assert cart.total == 9")


def test_a_diff_alone_is_not_the_agents_work():
    assert not project_edits(bash("git diff", DIFF))
    assert not project_edits(bash("ruff check --fix ."), bash("git diff main", DIFF))


def test_a_script_that_is_written_and_never_run_changes_nothing():
    assert not project_edits(SEEN, bash(heredoc("cat > fix.py", REWRITER)))


@pytest.mark.parametrize(
    "search",
    [
        bash("grep -rn total . | head", "./shop/a.py:3:total()\n"),
        bash("rg total", "shop/a.py\n3:total()\n"),
        bash("grep -n total shop/a.py", "3:total()\n"),
        calls("search_file_content", {"pattern": "total"}, "File: shop/a.py\nL3: total()\n"),
    ],
)
def test_search_hits(search):
    (found,) = actions(Search, search)
    assert (found.pattern, found.hits) == ("total", [("shop/a.py", "total()")])


def test_a_proposed_edit_counts_as_applied_only_where_asked():
    run = make_run(user("Fix it."), SEEN, bash(f"sed -i s/10/9/ {PATH}", None))
    states = [read_activity(run, RuleSettings(), start).of(FileEdit)[0].state for start in (None, 3)]
    assert states == ["unknown", "success"]


def test_the_users_own_calls_are_not_actions():
    run = make_run(user("Fix it."), WAYS_TO_EDIT["Edit"])
    run.steps[1].actor = "user"
    assert read_activity(run, RuleSettings()).actions == []


def test_a_project_declares_its_own_tools_and_paths():
    meaning = ToolMeaning(effect="edit-file", arguments={"path": "where", "before": "was", "after": "now"})
    settings = RuleSettings(tools={"ide_*": meaning}, test_paths=["qa/**/*.py"], migration_paths=["db/steps"])
    (edit,) = actions(FileEdit, calls("ide_fix", {"where": "qa/a.py", "was": "1", "now": "2"}, "ok"), settings=settings)
    assert (edit.path, edit.before, edit.after) == ("qa/a.py", "1", "2")
    assert paths.is_test(edit.path, settings)
    assert not paths.is_test(edit.path, RuleSettings())
    assert paths.is_migration("/srv/app/db/steps/7.sql", settings)


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        ("pkg/cart_test.go", True),
        ("src/cart.spec.tsx", True),
        ("src/test/java/CartTest.java", True),
        ("/testbed/shop/contest.py", False),
        ("src/Latest.java", False),
    ],
)
def test_test_paths(path, is_test):
    assert paths.is_test(path, RuleSettings()) is is_test
