"""Source text as nested statements with the formatting taken out.

An edit shows a fragment, which may start inside a class and stop inside a call. A grammar would reject it, so this
follows only strings, comments, brackets and indentation.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal

from attribution.patterns import deferred
from attribution.rules.code.brackets import closing

Language = Literal[
    "python", "javascript", "go", "rust", "java", "c-like", "ruby-like", "proto", "graphql", "prisma", "sql"
]

SUFFIXES: dict[Language, str] = {
    "python": "py pyi",
    "javascript": "js jsx mjs cjs ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "c-like": "cs kt scala groovy swift dart php c h cc cpp cxx hpp",
    "ruby-like": "rb ex exs",
    "proto": "proto",
    "graphql": "graphql graphqls gql",
    "prisma": "prisma",
    "sql": "sql",
}
_BY_SUFFIX = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes.split()}

_DOUBLE = r'"""(?s:.*?)(?:"""|\Z)|"(?:[^"\\\n]|\\(?s:.))*+"?'
_SINGLE = r"'''(?s:.*?)(?:'''|\Z)|'(?:[^'\\\n]|\\.)*+'?"
_CHARACTER = r"'(?:\\[^\n]{1,8}?|[^'\\\n])'"
_BACKTICK = r"`[^`]*+`"
_REGEX_LITERAL = r"/(?:(?<=[(,=]/)|(?<=[,=:] /))(?:[^/\\\n]|\\.){1,200}+/"
_BLOCK_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
_SLASHES = rf"//[^\n]*|{_BLOCK_COMMENT}"
# Comments, then strings.
LEXICON: dict[Language, tuple[str, str]] = {
    "python": (r"#[^\n]*|\\\n", f"{_DOUBLE}|{_SINGLE}"),
    "javascript": (_SLASHES, f"{_DOUBLE}|{_SINGLE}|{_BACKTICK}|{_REGEX_LITERAL}"),
    "go": (_SLASHES, f"{_DOUBLE}|{_CHARACTER}|{_BACKTICK}"),
    "rust": (_SLASHES, f"{_DOUBLE}|{_CHARACTER}"),
    "java": (_SLASHES, f"{_DOUBLE}|{_CHARACTER}"),
    "c-like": (_SLASHES, f"{_DOUBLE}|{_SINGLE}|{_BACKTICK}"),
    "ruby-like": (r"#[^\n]*", f"{_DOUBLE}|{_SINGLE}"),
    "proto": (_SLASHES, _DOUBLE),
    "graphql": (rf"#[^\n]*|{_DOUBLE}", "(?!)"),
    "prisma": (_SLASHES, _DOUBLE),
    "sql": (rf"--[^\n]*|{_BLOCK_COMMENT}", _SINGLE),
}

_COMPOUND = deferred(r"\s*(?:async|def|class|if|elif|else|for|while|try|except|finally|with)\b")
# Blocks that close with `end` are told by their indentation, as Python's are.
_INDENTED = ("python", "ruby-like")
_OPENS_UNTIL_END = deferred(
    r"^\s*(?:def|class|module|if|unless|elsif|else|begin|rescue|ensure)\b|\bdo(?: ?\|[^|]*\|)?\s*$"
)
# As C# writes what Java calls an annotation.
_ATTRIBUTE = deferred(r"^\[([A-Z][\w.]*(?:\(.*\))?)\]$")
_DEFINITION = deferred(r"[ \t]*(?:async def|def|class) \w")
_CONTINUES = deferred(r"\s{0,200}(?:\.(?!\.)|[?:+|]|&&|->|(?:throws|where|extends|implements)\s|\{[ \t]*\n)")
_UNFINISHED = ("=", "&&", "||", " +", "=>", ".")
_OPENS_BODY = deferred(r"(?:\)|=>|->|\||\basync|\bmove|\bfunc ?\(.*\) [\w*.]+|\): ?[\w<>]+)\s*$")
_ANNOTATION = deferred(r"@(?!interface\b)[\w.]+ ?|#!?(?=\[)")
_SPARE_SPACE = deferred(r" (?:(?!\w)|(?<!\w ))|,(?= ?[)\]}])")
_CUT_AT_NAME = deferred(r"\b(?:def|fn|func|function) \w+\Z")
_TRIPLE_QUOTE = deferred("\"\"\"|'''")


@dataclass(eq=False, slots=True)
class Statement:
    # As written.
    text: str
    # No comments, spaces only between words, and every string in double quotes.
    code: str
    # The same with every string emptied.
    bare: str
    indent: int
    # The comments just above it.
    notes: str = ""
    parent: "Statement | None" = None
    children: "list[Statement]" = field(default_factory=list)
    # Decorators, annotations and attributes are statements too; each points at what it decorates.
    decorators: "list[Statement]" = field(default_factory=list)
    target: "Statement | None" = None
    # The next statement of the same block.
    following: "Statement | None" = None

    @property
    def key(self) -> str:
        return self.code

    @property
    def is_decorator(self) -> bool:
        return self.code.startswith(("@", "#[", "#!["))

    def ancestors(self) -> Iterator["Statement"]:
        parent = self.parent
        while parent:
            yield parent
            parent = parent.parent

    def descendants(self) -> Iterator["Statement"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def decorated(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(decorator.code) for decorator in self.decorators)


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path.rpartition(".")[2].lower())


@lru_cache(maxsize=32)
def outline(text: str, language: Language) -> list[Statement]:
    """Every statement, in order. The result is shared, since one edit often starts from the text that another left."""
    if _CUT_AT_NAME.search(text[-200:]):
        text += "("
    return _Reader(_from_code(text) if language == "python" else text, language).read()


@cache
def _tokens(language: Language) -> re.Pattern[str]:
    """Plain code, then a comment, a string or a mark. Brackets with only plain code inside are plain too."""
    comment, string = LEXICON[language]
    special = r"""()\[\]{}\n"'`#/\\-"""
    plain = rf"[^;:{special}]++|\([^{special}]*+\)|\[[^{special}]*+\]|(?!{comment}|{string})['`#/\\-]"
    return re.compile(rf"((?:{plain})*+)(?:({comment})|({string})|((?s:.))|\Z)")


def _from_code(text: str) -> str:
    """Drop the tail of a docstring that the fragment starts in."""
    quote = _TRIPLE_QUOTE.search(text)
    if not quote or text[quote.end() : quote.end() + 1] not in ("\n", ""):
        return text
    lead = text[: quote.start()].rstrip().removesuffix("r").removesuffix("f").rstrip()
    opens = lead.endswith((":", "=", "(", ",")) or (
        (not lead or lead.rpartition("\n")[2].startswith("#")) and text.count(quote[0]) % 2 == 0
    )
    return text if opens else text[quote.end() :]


class _Reader:
    # Deeper blocks are read as if they stood at this depth.
    MAX_NESTING = 40

    def __init__(self, text: str, language: Language) -> None:
        self.text, self.language = text, language
        self.has_braces = language not in _INDENTED
        self.statements: list[Statement] = []
        # Each open block, with the number of brackets that were open around it.
        self.blocks: list[tuple[Statement, int]] = []
        self.last_in: dict[Statement | None, Statement] = {}
        self.decorators: list[Statement] = []
        self.parts: list[str] = []
        self.strings: list[str] = []
        self.notes: list[str] = []
        self.start = self.depth = 0

    def read(self) -> list[Statement]:
        position = 0
        for plain, comment, string, mark in _tokens(self.language).findall(self.text):
            if self.parts:
                if plain:
                    self.parts.append(plain)
            else:
                self.start = position + len(plain) - len(code := plain.lstrip())
                self.parts = [plain] if code else []
            position += len(plain)
            if mark == "\n":
                self._line_end(position)
            elif mark:
                self._punctuation(mark, position)
            elif string:
                self._add('""', position)
                text = string.strip(string[0])
                self.strings.append(text.replace('\\"', "'").replace("\\'", "'").replace('"', "'"))
            elif comment:
                self.notes.append(comment)
            position += len(mark or string or comment)
        self._finish(len(self.text))
        return self.statements

    def _add(self, part: str, position: int) -> None:
        if not self.parts:
            self.start = position
        self.parts.append(part)

    def _punctuation(self, mark: str, position: int) -> None:
        python, braces = self.language == "python", self.has_braces
        if mark == ";" and not self.depth:
            self._finish(position)
        elif (mark == ":" and python and not self.depth and self.parts and _COMPOUND.match(self.parts[0])) or (
            mark == "{" and braces and (not self.depth or _OPENS_BODY.search("".join(self.parts[-6:])[-120:]))
        ):
            self._open(position)
        elif mark == "}" and braces and not self.depth:
            self._finish(position)
            self.depth = self.blocks.pop()[1] if self.blocks else 0
        else:
            self.depth = max(0, self.depth + (mark in "([{") - (mark in ")]}"))
            # A double quote that opens no string, as around a name in SQL, is dropped.
            self._add(mark.strip('"'), position)

    def _line_end(self, position: int) -> None:
        if not self.parts:
            return
        if self.language == "python":
            goes_on = self.depth > 0 and not _DEFINITION.match(self.text, position + 1)
        elif self.language == "ruby-like" and not self.depth and self._opens_until_end():
            self._open(position - 1)
            return
        else:
            goes_on = (
                self.depth > 0
                or self.language == "sql"
                or (self.language == "ruby-like" and self.parts[-1].rstrip().endswith(","))
                or self.parts[-1].rstrip().endswith(_UNFINISHED)
                or (self.parts[0] != "," and bool(_CONTINUES.match(self.text, position)))
            )
        if goes_on:
            self._add(" ", position)
        else:
            self._finish(position)
            self.depth = 0

    def _opens_until_end(self) -> bool:
        return bool(_OPENS_UNTIL_END.search("".join([self.parts[0][:20], "\n", *self.parts[-6:]])))

    def _open(self, position: int) -> None:
        header = self._finish(position + 1, keep_empty=True)
        if header and len(self.blocks) < self.MAX_NESTING:
            self.blocks.append((header, self.depth))
        self.depth = 0

    def _finish(self, end: int, keep_empty: bool = False) -> Statement | None:
        bare = _SPARE_SPACE.sub("", " ".join("".join(self.parts).split()))
        code = bare.replace("%", "%%").replace('""', '"%s"') % tuple(self.strings) if self.strings else bare
        self.parts, self.strings = [], []
        if not keep_empty and (not bare.strip("),") or (bare == "end" and self.language == "ruby-like")):
            return None
        if self.language == "c-like":
            code, bare = _ATTRIBUTE.sub(r"@\1", code), _ATTRIBUTE.sub(r"@\1", bare)
        lead = self.text[max(0, self.start - 200) : self.start].rpartition("\n")[2]
        indent = len(lead) if self.language == "python" else len(lead) - len(lead.lstrip())
        text = self.text[self.start : end].rstrip()
        while self.has_braces and (length := _annotation_length(code)):
            self._place(Statement(text, code[:length].strip(), bare[: _annotation_length(bare)].strip(), indent))
            code, bare = code[length:], bare[_annotation_length(bare) :]
        if not code and not keep_empty:
            return None
        return self._place(Statement(text, code, bare, indent))

    def _place(self, statement: Statement) -> Statement:
        while not self.has_braces and self.blocks and self.blocks[-1][0].indent >= statement.indent:
            self.blocks.pop()
        if self.blocks:
            statement.parent = self.blocks[-1][0]
            statement.parent.children.append(statement)
        if previous := self.last_in.get(statement.parent):
            previous.following = statement
        self.last_in[statement.parent] = statement
        if statement.is_decorator:
            self.decorators.append(statement)
        elif self.decorators or self.notes:
            statement.decorators, statement.notes = self.decorators, "\n".join(self.notes)
            for decorator in self.decorators:
                decorator.target = statement
            self.decorators, self.notes = [], []
        self.statements.append(statement)
        return statement


def _annotation_length(code: str) -> int:
    name = _ANNOTATION.match(code)
    if not name:
        return 0
    return closing(code, name.end()) + 1 if code[name.end() : name.end() + 1] in ("(", "[") else name.end()
