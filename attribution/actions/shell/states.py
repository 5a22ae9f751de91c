"""One exit code and one output for a whole command line: which commands ran, and which of them worked?"""

import re
from typing import NamedTuple

from attribution.actions.checks import CheckKind, Verdict, check_kind, split_runs, verdict
from attribution.actions.model import State
from attribution.actions.shell.output import Output
from attribution.actions.shell.parsing import Simple
from attribution.patterns import deferred

# These print a complaint that starts with their name when they fail.
UTILITIES = frozenset(
    {"cat", "sed", "echo", "printf", "tee", "cp", "mv", "rm", "mkdir", "touch", "chmod", "cd", "head", "tail", "nl"}
    | {"ls", "export", "source", ":", "true", "perl", "awk", "gawk", "sponge", "sleep"}
)
SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack"})
# Exit code 1 is an answer from these, not a failure.
ANSWERS_WITH_ONE = SEARCHERS | {"diff", "cmp", "test", "which", "pgrep"}
# With no exit code, an error in the output counts against any command but these.
SHOWS_DATA = UTILITIES | ANSWERS_WITH_ONE | {"git", "find", "patch", "apply_patch", "jq", "journalctl", "less"}
ERROR_LINE = deferred(
    r"\A\s*(?:error|fatal|failed|错误)\b|^Traceback \(most recent|^(?:ERROR:|npm ERR!|E: )"
    # Higher up, these may be something that the program got over.
    r"|^(?:[\w.]{1,80}(?:Error|Exception):|(?:[a-z]+ ){0,2}(?:failed|denied|unauthorized): |an error occurred)"
    r"(?:.*\n){0,2}.*\s*\Z",
    re.I | re.M,
)
COMPLAINT = deferred(r"^(?:\S{0,20}sh: (?:-c: )?(?:line )?(?:\d+: )?)?([^\s:]{1,200}): ([^\n]{0,300})", re.MULTILINE)
SHELL_REFUSED = deferred(r"^\S{0,20}sh: [^\n]{0,40}(?:[sS]yntax error|unexpected EOF)")
PATCH_REFUSED = deferred(
    r"Hunk #\d+ FAILED|hunks? FAILED|malformed patch|can't find file to patch|Only garbage|verification failed"
    r"|Invalid (?:patch|Context)|Failed to (?:find|read|apply)|Skipping patch"
)
GIT_REFUSED = deferred(r"^(?:fatal|error): |\[(?:remote )?rejected\]|^CONFLICT", re.MULTILINE)
# `gh` marks a refusal with a cross, and so too a failed job in a listing.
CROSSED = deferred(r"^[X✗] ", re.MULTILINE)
CHANGING_VERBS = frozenset({"merge", "create", "close", "reopen", "edit", "delete", "ready", "review"})
COMMIT_REFUSED = deferred(r"nothing to commit|no changes added|^- hook id:|pre-commit \w+ (?:failed|exited)", re.M)
COMMITTED = deferred(r"^\[[^]\n]{1,200} [0-9a-f]{4,40}\] ", re.MULTILINE)
MOST_ECHOES = 20
EDGE = 1500


class Outcome(NamedTuple):
    command: Simple
    state: State
    check: CheckKind | None
    verdict: str = ""


def outcomes(commands: list[Simple], output: Output) -> list[Outcome]:
    """Leaves out the commands that `&&` or `||` kept from running."""
    kinds = [None if command.program in UTILITIES else check_kind(command.words) for command in commands]
    if settled := _state_of_all(output):
        return [Outcome(command, settled, kind) for command, kind in zip(commands, kinds, strict=True)]
    text = output.text or ""
    edges = text if len(text) < 2 * EDGE else f"{text[:EDGE]}\n{text[-EDGE:]}"
    said = _without_echoes(text, commands) if any(kinds) else text
    test_outputs = iter(split_runs(said, kinds.count("test")))
    coded = _states_by_exit_code(commands, output.exit_code)
    found: list[Outcome] = []
    status: State = "success"
    is_skipped = False
    for place, (command, kind) in enumerate(zip(commands, kinds, strict=True)):
        if command.joiner != "|":
            is_skipped = (command.joiner, status) in (("&&", "failed"), ("||", "success"))
        if is_skipped and not (coded[place] == "success" and command.joiner != "||"):
            continue
        is_piped = place + 1 < len(commands) and commands[place + 1].joiner == "|"
        if kind:
            own = next(test_outputs) if kind == "test" else said
            told = _check(kind, own, coded[place], output, is_hidden=is_piped or command.output_path is not None)
        else:
            told = Verdict(_plain_state(command, edges, coded[place], output.exit_code))
        status = told.state
        found.append(Outcome(command, "unknown" if command.conditional and not kind else status, kind, told.line))
    return _blamed(found, commands, output)


def _without_echoes(text: str, commands: list[Simple]) -> str:
    """What the agent printed itself, whatever happened, is no verdict."""
    for command in commands[:MOST_ECHOES]:
        if command.program == "echo" and command.joiner == ";" and (words := " ".join(command.words[1:])):
            text = f"\n{text}\n".replace(f"\n{words}\n", "\n")
    return text


def _state_of_all(output: Output) -> State | None:
    if output.blocked:
        return "blocked"
    if output.unfinished or (output.text is None and output.exit_code is None):
        return "unknown"
    return "failed" if output.exit_code != 0 and SHELL_REFUSED.match(output.text or "") else None


def _states_by_exit_code(commands: list[Simple], code: int | None) -> list[State]:
    """The code speaks for the closing `a && b && c`, and within a pipeline only for the last command."""
    states: list[State] = ["unknown"] * len(commands)
    if code is None or not commands:
        return states
    if code != 0:
        is_alone = sum(command.program not in UTILITIES for command in _closing_chain(commands)) <= 1
        if is_alone and (len(commands) == 1 or commands[-1].program not in UTILITIES):
            states[-1] = "failed"
        return states
    has_pipefail = any("pipefail" in command.words for command in commands)
    for place in range(len(commands) - 1, -1, -1):
        if commands[place].joiner == "||" or commands[place].conditional:
            break
        if has_pipefail or place + 1 == len(commands) or commands[place + 1].joiner != "|":
            states[place] = "success"
        if commands[place].joiner == ";":
            break
    return states


def _closing_chain(commands: list[Simple]) -> list[Simple]:
    return commands[max((place for place, command in enumerate(commands) if command.joiner == ";"), default=0) :]


def _check(kind: CheckKind, text: str, coded: State, output: Output, *, is_hidden: bool) -> Verdict:
    told = verdict(kind, text, coded)
    # Builds, linters and scripts say nothing when all is well.
    if told.state == "unknown" and kind != "test" and not is_hidden and output.exit_code is None:
        return Verdict("success", told.line)
    return told


def _plain_state(command: Simple, edges: str, coded: State, code: int | None) -> State:
    if coded == "success":
        return coded
    program = command.program
    if program in ("patch", "apply_patch") and PATCH_REFUSED.search(edges):
        return "failed"
    if command.words[:2] == ["git", "commit"] and COMMITTED.search(edges):
        return "success"
    if program in ("git", "gh") and _git_refused(command.words, edges):
        return "failed"
    is_named = f"{program}: " in edges or f"{command.output_path}: " in edges
    if is_named and any(_is_about(command, *complaint) for complaint in COMPLAINT.findall(edges)):
        return "failed"
    if code is None and program not in SHOWS_DATA and "logs" not in command.words and ERROR_LINE.search(edges):
        return "failed"
    return "success" if coded == "unknown" or (code == 1 and program in ANSWERS_WITH_ONE) else coded


def _git_refused(words: list[str], edges: str) -> bool:
    if "commit" in words and COMMIT_REFUSED.search(edges):
        return True
    if words[0] == "gh" and not CHANGING_VERBS.isdisjoint(words[:3]) and CROSSED.search(edges):
        return True
    # A refused push says nothing of the `git add` before it.
    return bool(GIT_REFUSED.search(edges)) and ("push" in words or "failed to push" not in edges)


def _is_about(command: Simple, speaker: str, complaint: str) -> bool:
    if speaker == command.output_path:
        return True
    if speaker.rpartition("/")[2] != command.program:
        return False
    # Of several `rm` commands, only the one whose file is named has failed.
    return "No such file" not in complaint or any(word in complaint for word in command.words[1:] if len(word) > 2)


def _blamed(found: list[Outcome], commands: list[Simple], output: Output) -> list[Outcome]:
    """When the line failed and nothing says where, the last command that can fail quietly did."""
    chain = {id(command) for command in _closing_chain(commands)} if output.exit_code else set()
    places = [place for place, outcome in enumerate(found) if id(outcome.command) in chain]
    if not places or any(found[place].state == "failed" for place in places):
        return found
    suspects = [place for place in places if found[place].command.program not in UTILITIES] or places
    culprit = next((place for place in suspects[::-1] if found[place].state == "unknown"), suspects[-1])
    if output.exit_code == 1 and found[culprit].command.program in ANSWERS_WITH_ONE:
        return found[: culprit + 1]
    return [*found[:culprit], found[culprit]._replace(state="failed")]
