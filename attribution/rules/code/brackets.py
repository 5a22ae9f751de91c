"""Taking apart one statement's normalised code."""

from attribution.patterns import deferred

_BRACKET = deferred(r'"[^"]*"|[()\[\]{}]')
_SEPARATOR = deferred(r'"[^"]*"|[()\[\]{},]')
_SEPARATOR_IN_TYPES = deferred(r'"[^"]*"|[=-]>|<-|[()\[\]{}<>,]')
WORD = deferred(r"[^\W\d][\w$]*")
STRING = deferred(r'"([^"]*)"')


def closing(code: str, opening: int) -> int:
    """Where the bracket at `opening` closes, or the length of the code if it never does."""
    depth = 0
    for mark in _BRACKET.finditer(code, opening):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if not depth:
            return mark.start()
    return len(code)


def bracketed(code: str, opening: int) -> tuple[str, str]:
    """What is inside the bracket at `opening`, and what follows it."""
    end = closing(code, opening)
    return code[opening + 1 : end], code[end + 1 :]


def split_list(code: str, types: bool = False) -> list[str]:
    """Split at the outermost commas. In `types`, angle brackets nest too."""
    items, depth, start = [], 0, 0
    for mark in (_SEPARATOR_IN_TYPES if types else _SEPARATOR).finditer(code):
        if mark[0] == "," and depth <= 0:
            items.append(code[start : mark.start()])
            start = mark.end()
        depth += (mark[0] in ("(", "[", "{", "<")) - (mark[0] in (")", "]", "}", ">"))
    return [item for item in (*items, code[start:]) if item]


def outermost(code: str) -> str:
    """The code with everything inside strings and brackets blanked, at the same length."""
    pieces, depth, start = [], 0, 0
    for mark in _BRACKET.finditer(code):
        between = code[start : mark.start()]
        pieces += ["~" * len(between) if depth > 0 else between, "~" * len(mark[0])]
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        start = mark.end()
    return "".join(pieces) + ("~" * (len(code) - start) if depth > 0 else code[start:])


def partition_outermost(code: str, separator: str) -> tuple[str, str]:
    """What stands before and after the first separator that is outside all strings and brackets."""
    place = outermost(code).find(separator)
    return (code, "") if place < 0 else (code[:place], code[place + len(separator) :])
