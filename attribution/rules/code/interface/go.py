"""The exported names of Go source."""

import re
from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import bracketed, split_list
from attribution.rules.code.interface.declarations import Declaration, Parameter, declared
from attribution.rules.code.outline import Statement

_FUNCTION = deferred(r"func(?: |\((?:\w+\b ?)??\*?(\w+)(?:\[[^\]]*\])?\))([A-Z]\w*)(?:\[[^()]*\])?\(")
_TYPE = deferred(r"type ([A-Z]\w*)(?:\[[^\]]*\])? ?(struct|interface)?")
_VALUE = deferred(r"(?:const|var) ([A-Z]\w*)")
_GROUP = deferred(r"(?:const|var)\(")
_GROUPED_NAME = deferred(r"^\s+([A-Z]\w*)\b", re.MULTILINE)
_FIELD = deferred(r'((?:[A-Z]\w*,)*[A-Z]\w*)(?: |(?=[*\[]))([^"=(]+)(?:"(.*)")?$')
_METHOD = deferred(r"([A-Z]\w*)\(")
_WIRE_NAME = deferred(r"\bjson:'([^',]+)")
_COLUMN = deferred(r"\b(?:gorm|db|bun):'([^']*)")
_COLUMN_NAME = deferred(r"\b(?:column:|db:')(\w+)")
_NAMED_PARAMETER = deferred(r"(?!chan\b|func\b|map\[|interface\b|struct\b)\w+(?: |(?=[*\[<]|\.\.\.))(.+)")


def declarations(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        code, holder = statement.code, _TYPE.match(statement.parent.code) if statement.parent else None
        if function := _FUNCTION.match(code):
            if (function[1] or "A")[0].isupper():
                yield _function(statement, function[2], function[1] or "", function.end() - 1)
        elif holder and holder[2] == "interface" and (method := _METHOD.match(code)):
            yield _function(statement, method[1], holder[1], method.end() - 1, required=True)
        elif (holder and holder[2]) or (statement.parent is None and statement.indent):
            yield from _fields(statement, holder[1] if holder else None)
        elif statement.parent is None:
            yield from _top_level(statement)


def _top_level(statement: Statement) -> Iterator[Declaration]:
    if named := _TYPE.match(statement.code):
        yield declared(statement, "type", named[1])
    elif named := _VALUE.match(statement.code):
        yield declared(statement, "value", named[1])
    elif _GROUP.match(statement.code):
        for name in _GROUPED_NAME.findall(statement.text):
            yield declared(statement, "value", name)
    elif statement.bare == '""' and (key := _WIRE_NAME.search(statement.code)):
        yield declared(statement, "field", key[1], None, surface="schema")
    elif statement.code.endswith('"'):
        yield from _fields(statement, None)


def _fields(statement: Statement, owner: str | None) -> Iterator[Declaration]:
    if not (field := _FIELD.match(statement.code)):
        return
    tags = field[3] or ""
    stored = bool(_COLUMN.search(tags)) or any(
        "gorm.Model" in s.code for s in (statement.parent.children[:2] if statement.parent else ())
    )
    for name in field[1].split(","):
        key = _WIRE_NAME.search(tags)
        yield declared(statement, "field", name, owner, type=field[2], wire=f'JSON key "{key[1]}"' if key else "")
        if stored:
            column = named[1] if (named := _COLUMN_NAME.search(tags)) else name
            yield declared(statement, "field", column.replace("_", "").lower(), owner, surface="storage", type=field[2])


def _function(statement: Statement, name: str, owner: str, opening: int, required: bool = False) -> Declaration:
    inside, results = bracketed(statement.code, opening)
    parameters = tuple(
        Parameter(type=spelled, optional=True, passing="more positions")
        if spelled.startswith("...")
        else Parameter(type=spelled)
        for spelled in _types(inside)
    )
    returned = _types(bracketed(results, 0)[0]) if results.startswith("(") else [results]
    returns = ", ".join(returned) or "nothing"
    return declared(statement, "function", name, owner, parameters=parameters, type=returns, required=required)


def _types(code: str) -> list[str]:
    """In `a, b int`, both are of the type that comes last."""
    items = split_list(code)
    named = [_NAMED_PARAMETER.match(item) for item in items]
    if not any(named):
        return items
    types: list[str] = []
    for match in reversed(named):
        types.append(match[1] if match else types[-1] if types else "")
    return types[::-1]
