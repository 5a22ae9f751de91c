"""The public items of Rust source. `pub(crate)` is not public."""

import re
from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import STRING, WORD, bracketed, split_list
from attribution.rules.code.interface.declarations import Declaration, Kind, Parameter, declared
from attribution.rules.code.interface.routes import is_handler
from attribution.rules.code.outline import Statement

_FUNCTION = deferred(r'(pub )?(?:const |unsafe |extern"\w*"|(async) )*fn (\w+)(?:<.*?>)?\(')
_ITEM = deferred(r"pub (struct|enum|trait|type|mod|const|static|union) (\w+)")
_USE = deferred(r"pub use\b ?(.*)")
_IMPL = deferred(r"impl(?:<.*?>)? ?(?:.* for )?(\w+)")
_FIELD = deferred(r"pub (\w+):(.+)")
_RENAME = deferred(r"serde\(.*\b(?:rename|alias)=")
_RENAME_ALL = deferred(r'rename_all="([^"]*)"')
_HIDDEN = deferred(r"cfg\(test\)|doc\(hidden\)")


def declarations(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        if any(owner.decorated(_HIDDEN) for owner in (statement, *statement.ancestors())):
            continue
        code, parent = statement.code, statement.parent.code if statement.parent else ""
        holder, implemented = _ITEM.match(parent), _IMPL.match(parent)
        if parent and not holder and not implemented:
            continue
        owner = holder[2] if holder else implemented[1] if implemented else None if statement.indent else ""
        in_trait = bool(holder and holder[1] == "trait")
        if function := _FUNCTION.match(code):
            if (function[1] or in_trait) and not is_handler(statement):
                yield _function(statement, function, owner, required=in_trait and not statement.text.endswith("{"))
        elif item := _ITEM.match(code):
            kind: Kind = "value" if item[1] in ("const", "static") else "type"
            yield declared(statement, kind, item[2], owner, wire=_key_style(statement))
        elif use := _USE.match(code):
            for path in [item for child in statement.children for item in split_list(child.code)] or [use[1]]:
                yield declared(statement, "value", path if path.endswith("*") else "".join(WORD.findall(path)[-1:]))
        else:
            yield from _members(statement, owner, in_enum=bool(holder and holder[1] == "enum"))


def _key_style(statement: Statement) -> str:
    marks = "".join(mark.code for mark in statement.decorators)
    style = _RENAME_ALL.search(marks)
    return f"{style[1] if style else 'snake_case'} keys" if style or "Serialize" in marks else ""


def _members(statement: Statement, owner: str | None, in_enum: bool) -> Iterator[Declaration]:
    for item in split_list(statement.code, types=True):
        if field := _FIELD.match(item):
            keys = [
                key for mark in statement.decorators if _RENAME.search(mark.code) for key in STRING.findall(mark.code)
            ]
            yield declared(statement, "field", field[1], owner, type=field[2], wire="".join(keys[:1]))
        elif in_enum and (variant := WORD.match(item)):
            yield declared(statement, "field", variant[0], owner, type=item[variant.end() :])


def _function(statement: Statement, function: re.Match[str], owner: str | None, required: bool) -> Declaration:
    inside, tail = bracketed(statement.code, function.end() - 1)
    parameters = tuple(
        Parameter(type=item.partition(":")[2] or item.removeprefix("mut ")) for item in split_list(inside, types=True)
    )
    returns = re.split(r"\bwhere\b", tail)[0].removeprefix("->").strip() or "()"
    return declared(
        statement,
        "function",
        function[3],
        owner,
        parameters=parameters,
        type="Self" if returns == owner else returns,
        required=required,
        is_async=bool(function[2]),
    )
