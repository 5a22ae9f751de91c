"""Other spellings of the usual commands: PowerShell, `sd` and `ed`."""

import re
import shlex

from attribution.actions.shell.parsing import operands
from attribution.actions.shell.sed_script import as_text_argument, with_escaped_slashes
from attribution.patterns import deferred

SYNONYMS = {"Remove-Item": "rm", "del": "rm", "Move-Item": "mv", "Rename-Item": "mv", "Copy-Item": "cp"}
POWERSHELL_REPLACE = deferred(
    r"\(Get-Content (?:-Path )?(\S{1,300}?)(?: -Raw)?\) -replace '([^']*)', ?'([^']*)' *\| *Set-Content (?:-Path )?\1"
)
ED_COMMAND = deferred(r"^(?:([\d,$]*|/[^\n]*/)([aic])\n((?:[^\n]*+\n)*?)\.$|(?![wq]+$)[^\n]+)", re.MULTILINE)
ED_EVERYWHERE = deferred(r"^(?:[,%](?=s)|g(?=/))")
MOST_ED_COMMANDS = 50
LONGEST_ED_SCRIPT = 10_000


def from_powershell(line: str) -> str:
    if "Get-Content" not in line:
        return line
    return POWERSHELL_REPLACE.sub(lambda found: shlex.join([*_perl(found[2], found[3]), found[1].strip("'\"")]), line)


def from_sd(words: list[str]) -> list[str]:
    old, new, *paths = [*operands(words, ("-f", "-n")), "", ""]
    is_literal = not {"-s", "-F", "--fixed-strings", "--string-mode"}.isdisjoint(words)
    # An empty replacement is no operand, so the file has moved up into its place.
    new, paths = ("", [new, *paths]) if "" in words else (new, paths)
    return [*_perl(re.escape(old) if is_literal else old, new), *filter(None, paths)]


def from_ed(script: str) -> list[list[str]]:
    """A `sed` command for each of `ed`'s, since each one renumbers the lines."""
    if len(script) > LONGEST_ED_SCRIPT:
        return [[]]
    return [
        ["sed", f"{found[1]}{found[2]}\\\n" + as_text_argument(found[3])]
        if found[2]
        else ["sed", ED_EVERYWHERE.sub("", found[0])]
        for found in ED_COMMAND.finditer(script)
    ][:MOST_ED_COMMANDS]


def _perl(old: str, new: str) -> list[str]:
    return ["perl", "-pi", "-e", f"s/{with_escaped_slashes(old)}/{with_escaped_slashes(new)}/g"]
