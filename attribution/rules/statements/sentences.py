"""Cutting a message into the sentences that the agent says in its own voice."""

from collections.abc import Iterator

import msgspec

from attribution.patterns import cues_in, deferred

# Past this, a "sentence" is pasted data. The limit also bounds the work done for each word.
LONGEST_SENTENCE = 700

SENTENCE_END = deferred(
    r"[.!?。！？](?:(?<=[。！？])|(?<!\b(?:Mr|Ms|Dr|No|St|vs)\.)(?<!\b[a-z]\.[a-z]\.)(?<!/\.\.\.)[*_]*\s+)"
)
# `Sep. 3` is one date.
SHORT_WORDS = "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec approx"
ABBREVIATIONS = tuple(f"{word}. " for word in SHORT_WORDS.split())
QUOTATION = deferred(r'"[^"]* [^"]*"|“[^”]{5,}”|「[^」]*」|\'(?<!\w\')[^\']* [^\']*\'(?!\w)')
DRAFT = deferred(r"[:：]\n[\s*-]{0,12}(?:(?:Hi|Hello|Dear|Hey) [^\n]{1,40},\n|Subject:|主题[:：]|尊敬的|亲爱的)")
LIST_ITEM = deferred(r"\s*(?:[-*•]|\d+[.)、])\s*")
# A block quote, or an open checkbox.
NOT_SAID = deferred(r"\s*(?:>|[-*] \[ \])")


class Sentence(msgspec.Struct, frozen=True):
    # Verbatim, for evidence.
    text: str
    # Without emphasis marks or quotations.
    plain: str
    # `plain` in lower case, with the same positions. Patterns run several times faster when they need not ignore case.
    lowered: str
    # For a list item, the line that introduces the list, in lower case.
    heading: str


def sentences(text: str, cues: tuple[str, ...] = ()) -> Iterator[Sentence]:
    """Those outside code fences and drafts. With `cues`, only those that hold one of these lower-case strings."""
    if "```" in text:
        text = "\n".join(text.split("```")[::2])
    if cues and not (cues := cues_in(text, cues)):
        return
    if (":\n" in text or "：\n" in text) and (draft := DRAFT.search(text)):
        text = text[: draft.start()]
    heading = ""
    for line in filter(None, text.split("\n")):
        if not cues or any(map(line.lower().__contains__, cues)):
            yield from _in_line(line, heading, cues)
        if line[0] not in "-• \t0123456789" and not line.startswith("* "):
            heading = line


def _in_line(line: str, heading: str, cues: tuple[str, ...]) -> Iterator[Sentence]:
    item = None
    if not line[0].isalpha():
        if NOT_SAID.match(line):
            return
        item = LIST_ITEM.match(line)
    above = heading[-LONGEST_SENTENCE:].lower() if item else ""
    for part in _split(line[item.end() :] if item and not line.startswith("**") else line):
        if len(part) <= LONGEST_SENTENCE and (not cues or any(map(part.lower().__contains__, cues))):
            plain = _plain(part)
            # Lower-casing İ would shift every position after it.
            yield Sentence(part, plain, plain.replace("İ", "I").lower(), above)


def _split(line: str) -> Iterator[str]:
    start = 0
    for end in SENTENCE_END.finditer(line):
        if not line.endswith(ABBREVIATIONS, 0, end.end()):
            yield line[start : end.end()].strip()
            start = end.end()
    if rest := line[start:].strip():
        yield rest


def _plain(sentence: str) -> str:
    sentence = sentence.replace("’", "'").replace("*", "").replace("`", "")
    has_quotes = '"' in sentence or " '" in sentence or not sentence.isascii()
    return QUOTATION.sub('""', sentence) if has_quotes else sentence
