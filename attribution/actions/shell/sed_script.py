"""The commands of a `sed` script, or of a Perl one-liner that substitutes."""

import re
from dataclasses import dataclass, field

from attribution.actions.substitution import Substitution
from attribution.patterns import deferred

ADDRESS = r"\d{1,9}|\$|/(?:[^/\\\n]|\\.)*/"
HEAD = deferred(rf"[\s;]*(?:({ADDRESS})(?:\s*,\s*({ADDRESS}|\+\d{{1,9}}))?)?\s*(!?)\s*(\S)")
TEXT = deferred(r"[ \t]*(?:\\\n|\\(?=[^n]))?((?:[^\\\n]|\\.)*)", re.DOTALL)
TOKEN = deferred(r"\[\^?\]?(?:\[:\w+:\]|[^]\n]){0,200}\]|\\.|.", re.DOTALL)
PERL_DELETION = deferred(r"^\s*print (?:unless |if !|if not )(/(?:[^/\\\n]|\\.)*/)")
MOST_COMMANDS = 50


@dataclass
class Edit:
    verb: str
    first: str | None
    last: str | None
    negated: bool
    text: str = ""
    substitution: Substitution | None = None
    # The addresses of the `{ }` blocks around it.
    within: list["Edit"] = field(default_factory=list)


def parse_script(script: str, extended: bool, is_perl: bool) -> list[Edit] | None:
    """None for a script that does more than substitute, insert, change and delete."""
    script = PERL_DELETION.sub(r"\1d", script) if is_perl else script
    edits: list[Edit] = []
    blocks: list[Edit] = []
    place = 0
    while (head := HEAD.match(script, place)) and head[4] != ";":
        first, last = (
            f"/{_pattern(address[1:-1], extended)}" if address and address[0] == "/" else address
            for address in (head[1], head[2])
        )
        edit, place = Edit(head[4], first, last, bool(head[3]), within=list(blocks)), head.end()
        if edit.verb in "{}":
            blocks = [*blocks, edit] if edit.verb == "{" else blocks[:-1]
            continue
        if edit.verb == "s" and (parts := _split(script, place)):
            edit.substitution, place = _substitution(*parts[:3], extended, is_perl), parts[3]
        elif edit.verb in "aicr" and not is_perl and (text := TEXT.match(script, place)):
            edit.text, place = Substitution("", text[1]).stated()[1], text.end()
        elif edit.verb != "d" or (is_perl and not first):
            return None
        edits.append(edit)
        if len(edits) + len(blocks) > MOST_COMMANDS:
            return None
    return edits


def _split(script: str, place: int) -> tuple[str, str, str, int] | None:
    """The pattern, replacement and flags of an `s` command, and where it ends."""
    if not (mark := re.escape(script[place : place + 1])):
        return None
    part = rf"((?:[^{mark}\\]|\\.)*){mark}"
    found = re.compile(rf"{part}{part}(\w*)", re.DOTALL).match(script, place + 1)
    return (found[1], found[2], found[3], found.end()) if found else None


def _substitution(pattern: str, template: str, flags: str, extended: bool, is_perl: bool) -> Substitution:
    if is_perl:
        template = re.sub(r"\\.|\$\{?(\d)\}?", lambda found: rf"\g<{found[1]}>" if found[1] else found[0], template)
    else:
        template = re.sub(r"\\.|&", lambda found: r"\g<0>" if found[0] == "&" else found[0], template)
        pattern = _pattern(pattern, extended)
    modes = "".join(mode for mode in ("ism" if is_perl else "i") if mode in flags.lower())
    return Substitution(f"(?{modes}){pattern}" if modes else pattern, template, 0 if "g" in flags else 1)


def _pattern(pattern: str, extended: bool) -> str:
    """POSIX syntax in Python's spelling. In the basic kind, a backslash turns these operators on, not off."""

    def translate(found: re.Match[str]) -> str:
        token = found[0]
        if token in (r"\<", r"\>"):
            return r"\b"
        if token[0] == "[" and len(token) > 1:
            return token.replace("\\]", "\\\\]")
        if not extended and token[-1] in "(){}+?|":
            return token[1] if len(token) == 2 else f"\\{token}"
        return token

    return TOKEN.sub(translate, pattern)


def as_text_argument(text: str) -> str:
    """The text as the `a`, `i` and `c` commands take it."""
    return text.removesuffix("\n").replace("\\", "\\\\").replace("\n", "\\n")


def with_escaped_slashes(pattern: str) -> str:
    return re.sub(r"(?<!\\)/", r"\\/", pattern)
