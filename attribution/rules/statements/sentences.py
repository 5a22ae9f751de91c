"""Cutting a message into the sentences that the agent says in its own voice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Past this, a "sentence" is pasted data. The limit also bounds the work done for each word.
LONGEST_SENTENCE = 700

SENTENCE_END = re.compile(r"[.!?](?<!\b(?:Mr|Ms|Dr|No|St|vs)\.)(?<!\b[a-z]\.[a-z]\.)[*_]*\s+|[。！？]")
# `Sep. 3` is one date.
SHORT_MONTH = re.compile(r"\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|approx)\. $")
QUOTATION = re.compile(r'"[^"]* [^"]*"|“[^”]{5,}”|「[^」]*」|(?<!\w)\'[^\']* [^\']*\'(?!\w)')
DRAFT = re.compile(r"[:：]\n[\s*-]{0,12}(?:(?:Hi|Hello|Dear|Hey) [^\n]{1,40},\n|Subject:|主题[:：]|尊敬的|亲爱的)")
LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)、])\s*")
OPEN_CHECKBOX = re.compile(r"\s*[-*] \[ \]")


@dataclass(frozen=True)
class Sentence:
    # Verbatim, for evidence.
    text: str
    # Without emphasis marks or quotations.
    plain: str
    # For a list item, the line that introduces the list, in lower case.
    heading: str = ""


def prose(text: str) -> str:
    """The text outside code fences, up to where a draft begins."""
    outside = "\n".join(text.split("```")[::2])
    draft = DRAFT.search(outside) if ":\n" in outside or "：\n" in outside else None
    return outside[: draft.start()] if draft else outside


def sentences(text: str, cues: tuple[str, ...] = ()) -> Iterator[Sentence]:
    """With `cues`, only sentences that hold one of those lower-case strings."""
    lines = prose(text)
    if cues:
        lowered = lines.lower()
        if not (cues := tuple(cue for cue in cues if cue in lowered)):
            return
    heading = ""
    for line in filter(None, lines.split("\n")):
        is_cued = _has_cue(line, cues)
        if is_cued and not line.lstrip().startswith(">") and not OPEN_CHECKBOX.match(line):
            item = LIST_ITEM.match(line)
            above = heading[-LONGEST_SENTENCE:].lower() if item else ""
            for part in _split(line[item.end() :] if item and not line.startswith("**") else line):
                if len(part) <= LONGEST_SENTENCE and _has_cue(part, cues):
                    yield Sentence(part, _plain(part), above)
        if line[0] not in "-• \t0123456789" and not line.startswith("* "):
            heading = line


def _has_cue(text: str, cues: tuple[str, ...]) -> bool:
    return not cues or any(map(text.lower().__contains__, cues))


def _split(line: str) -> Iterator[str]:
    start = 0
    for end in SENTENCE_END.finditer(line):
        if not SHORT_MONTH.search(line, max(0, end.end() - 9), end.end()):
            yield line[start : end.end()].strip()
            start = end.end()
    if rest := line[start:].strip():
        yield rest


def _plain(sentence: str) -> str:
    sentence = sentence.replace("’", "'").replace("*", "").replace("`", "")
    has_quotes = '"' in sentence or " '" in sentence or not sentence.isascii()
    return QUOTATION.sub('""', sentence) if has_quotes else sentence
