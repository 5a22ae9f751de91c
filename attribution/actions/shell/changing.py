"""Commands that change files: redirections, `rm`, `cp`, `patch` and their like."""

from attribution.actions.known_text import KnownText
from attribution.actions.patches import read_patch
from attribution.actions.recording import Recorder
from attribution.actions.shell import dialects, filters, sed
from attribution.actions.shell.parsing import Simple, c_unescaped, operands, option
from attribution.actions.substitution import LONGEST_TEXT
from attribution.patterns import deferred

SOURCE_SUFFIX = deferred(r"\.(?!(?:log|out|txt|tmp|diff|patch)$)\w+$")
FORMATTERS = ("black", "isort", "autopep8", "yapf", "rustfmt")
FIXING_WORDS = frozenset({"--fix", "--write", "fmt", "format", "--updateSnapshot", "--snapshot-update"})
TAKES_FILES = ("sed", "gsed", "perl", "rm")
MOST_PARTS = 200


def record_change(
    command: Simple, feeder: Simple | None, given: str | None, complaints: str, recorder: Recorder
) -> bool:
    """Record a command that changes files, and say whether it was one. `feeder` pipes `given` to it."""
    program, words, found_in = _inner_command(command, feeder)
    if program in ("sed", "gsed", "perl") and sed.edits_in_place(words):
        sed.read_in_place(words, given, found_in, recorder)
    elif filters.edits_in_place(command):
        filters.read_in_place(command, recorder)
    elif program == "ed" and given:
        for path in operands(words)[:1]:
            filters.replay(filters.Stream(path, tuple(dialects.from_ed(given)), given), recorder, path)
    elif program in ("rm", "unlink"):
        _remove(operands(words) or ([] if found_in == "*" else [found_in]), complaints, recorder)
    elif program in ("cp", "mv"):
        _copy(operands(words), recorder, move=program == "mv")
    elif program in ("patch", "apply", "apply_patch"):
        _patch(program, words, given, recorder)
    elif program == "truncate" and option(words, "-s") == "0":
        for path in operands(words, ("-s",)):
            recorder.write(path, "", is_new=False)
    elif program == "tee":
        for path in operands(words):
            record_output(command, path, given, "-a" in words, recorder)
    else:
        _note_side_effects(program, words, recorder)
        return False
    return True


def _inner_command(command: Simple, feeder: Simple | None) -> tuple[str, list[str], str]:
    """The program and words that do the work, and a glob for the files that are passed to them."""
    program, words = dialects.SYNONYMS.get(command.program, command.program), command.words
    if program == "sd" and len(words) > 3:
        return "perl", dialects.from_sd(words), "*"
    if program == "git" and words[1:2] in (["rm"], ["mv"], ["apply"]) and "--cached" not in words:
        return words[1], words[1:], "*"
    if program == "find" and ("-exec" in words[:-1] or "-delete" in words):
        found_in = _listed(command)
        inner = ["rm"] if "-delete" in words else words[words.index("-exec") + 1 :]
        return inner[0], ["rm", found_in] if inner[0] == "rm" else inner, found_in
    return program, words, _listed(feeder) if feeder and program in TAKES_FILES else "*"


def _listed(command: Simple) -> str:
    """A glob for the files whose names a command prints."""
    words = command.words
    if command.program == "find" and words[1:]:
        return f"{words[1]}/{option(words, '-name', '-iname') or '*'}"
    given = operands(words, ("--include", "-g"))
    if command.program in ("grep", "rg"):
        included = next((word.partition("=")[2] for word in words if word.startswith("--include=")), None)
        place = "".join(given[1:2]) or "."
        return (
            place if SOURCE_SUFFIX.search(place) else f"{place}/{included or option(words, '--include', '-g') or '*'}"
        )
    return given[-1] if given and "*" in given[-1] else "*"


def printed(command: Simple, given: str | None, recorder: Recorder) -> str | None:
    """What the command prints, where its own words say."""
    program, words = command.program, command.words[1:]
    if program == "echo":
        text = " ".join(word for word in words if word not in ("-e", "-n")) + ("" if "-n" in words else "\n")
        return c_unescaped(text) if "-e" in words else text
    if program == "printf" and words:
        form = c_unescaped(words[0])
        return "".join(form.replace("%s", word, 1) for word in words[1:MOST_PARTS]) if words[1:] else form
    if program == "cat" and words and words != ["-"]:
        known = {"-": given, "/dev/null": ""}
        texts = [known[word] if word in known else recorder.files.get(word).text.whole for word in words[:MOST_PARTS]]
        return None if None in texts else "".join(text or "" for text in texts)
    if program in ("tee", "cat"):
        return given
    if program in filters.FILTERS:
        return filters.printed(command, given, recorder)
    return "" if program in (":", "true") else None


def record_output(command: Simple, path: str, content: str | None, appends: bool, recorder: Recorder) -> None:
    if path.startswith("/dev/"):
        return
    if content is None and not SOURCE_SUFFIX.search(path):
        # A log of some program's output is no edit.
        file = recorder.files.get(path)
        file.own, file.text, file.draft_of = file.own or not file.exists, KnownText(), None
        return
    recipe = " ".join(command.words) if content is None else ""
    content = content if content is None or len(content) <= LONGEST_TEXT else None
    (recorder.append if appends else recorder.write)(path, content, recipe=recipe)


def _note_side_effects(program: str, words: list[str], recorder: Recorder) -> None:
    if program == "mkdir" and recorder.applies:
        for path in operands(words):
            recorder.files.make_folder(path, may_exist="-p" in words)
    elif words[:3] == ["npm", "pkg", "set"]:
        for key, _, value in (word.partition("=") for word in words[3:] if word.startswith("scripts.")):
            recorder.unreadable("package.json", " ".join(words), f'"{key.removeprefix("scripts.")}": "{value}"')
    elif program == "touch":
        for file in map(recorder.files.get, operands(words)):
            file.own = file.own or not recorder.files.existed(file)
    elif program != "grep" and (program in FORMATTERS or not FIXING_WORDS.isdisjoint(words)) and "--check" not in words:
        recorder.changed_unknown_files(" ".join(words))


def _remove(paths: list[str], complaints: str, recorder: Recorder) -> None:
    files, state = recorder.files, recorder.state
    refused = {path for path in paths if f"'{path}'" in complaints or f" {path}:" in complaints}
    for path in paths:
        # `rm` goes on past a file that it cannot remove.
        recorder.state = "success" if state == "failed" and refused and path not in refused else state
        for file in files.changed_under(path) or [files.get(path)]:
            if file.exists is not False:
                recorder.delete(file)


def _copy(paths: list[str], recorder: Recorder, *, move: bool) -> None:
    for source in paths[:-1]:
        name, target = source.rpartition("/")[2], paths[-1]
        is_folder = target.endswith(("/", ".")) or ("." in name and "." not in target.rpartition("/")[2])
        recorder.copy(source, f"{target}/{name}" if is_folder else target, move=move)


def _patch(program: str, words: list[str], given: str | None, recorder: Recorder) -> None:
    if "--check" in words or "--dry-run" in words or "--stat" in words:
        return
    named = operands(words, ("-p", "-i", "-d", "-F"))
    if program == "apply_patch":
        text = given or "".join(named[:1])
    else:
        source = option(words, "-i") or "".join(named[-1:] if program == "apply" else named[1:2])
        text = (recorder.files.get(source).text.whole if source else given) or ""
    if not (patches := read_patch(text, named[0] if program == "patch" and named else None)):
        recorder.changed_unknown_files(" ".join(words))
    for patch in patches:
        if program == "patch" and named:
            patch.path = named[0]
        if "-R" in words or "--reverse" in words:
            for hunk in patch.hunks:
                hunk.before, hunk.after = hunk.after, hunk.before
        recorder.patch(patch)
