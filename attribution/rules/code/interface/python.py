"""The public names of Python source."""

import re
from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import STRING, WORD, bracketed, split_list
from attribution.rules.code.interface.declarations import Declaration, Parameter, declared
from attribution.rules.code.interface.routes import is_handler
from attribution.rules.code.outline import Statement

_FUNCTION = deferred(r"(async )?def (\w+)(?:\[[^\]]*\])?\(")
_CLASS = deferred(r"class (\w+)")
_ASSIGNMENT = deferred(r"(\w+)(?::([^=]+))?(?:=(?!=)(.*))?$", re.DOTALL)
_IMPORT = deferred(r"from ?([\w.]+) ?import\b ?\(?(.*)")
_CALLED_BY_USERS = ("__init__", "__call__")
_NOT_AN_INTERFACE = deferred(r"\.(?:setter|deleter|register|command)\b|^@(?:overload|receiver|override)|validator")
# Annotations are often corrected or refined, so only a change from one plain kind of value to another counts.
_RETURNS = deferred(r"->((?i:list|dict|tuple|set|str|bytes|int|bool))(?:\[.*\])?$")
_CONSTANT_FILES = ("__init__.py", "constants.py", "consts.py")
_PROPERTY = deferred(r"property$")
_UNBOUND = deferred(r"@staticmethod")
_SCHEMA_CLASS = deferred(r"\((?:[\w.]+,)*(?:\w+\.)?(?:BaseModel|TypedDict|NamedTuple|\w*Schema|Struct|\w*Serializer)\b")
_RECORD = deferred(r"dataclass|attrs?\.(?:s|define)")
_ENUM = deferred(r"\(.*(?:Enum|Choices|Flag)\)")
_SERIALIZER_FIELD = deferred(r"(?:serializers|fields|graphene)\.[A-Z]")
_DEFAULTED = deferred(r"required=False|read_only=True|default|Method")


def declarations(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        scopes = [owner for owner in statement.ancestors() if owner.code.startswith(("def ", "async def ", "class "))]
        if any(not scope.code.startswith("class ") or scope.code.startswith("class _") for scope in scopes):
            continue
        holder = scopes[0] if scopes else None
        owner = (
            WORD.findall(holder.code)[1] if holder and _CLASS.match(holder.code) else None if statement.indent else ""
        )
        if function := _FUNCTION.match(statement.code):
            yield from _function(statement, function, owner)
        elif named := _CLASS.match(statement.code):
            if owner == "" and not named[1].startswith("_"):
                yield declared(statement, "type", named[1])
            if statement.decorated(_RECORD):
                yield declared(statement, "alias", "__init__", named[1])
        elif statement.code.startswith("from") and owner == "":
            yield from _imports(statement, exported=name == "__init__.py")
        elif statement.code.startswith("fields=") and (
            "serializer" in name or "Serializer" in "".join(up.code for up in scopes)
        ):
            serializer = WORD.findall(scopes[1].code)[1] if scopes[1:] else None
            for field in STRING.findall(statement.code):
                yield declared(statement, "field", field, serializer, surface="schema")
        elif assigned := _ASSIGNMENT.match(statement.code):
            if name in _CONSTANT_FILES and owner == "" and assigned[1].isupper() and assigned[1][0] != "_":
                yield declared(statement, "value", assigned[1])
            yield from _assignment(statement, assigned, owner, holder)


def _function(statement: Statement, function: re.Match[str], owner: str | None) -> Iterator[Declaration]:
    name = function[2]
    if (name.startswith("_") and name not in _CALLED_BY_USERS) or statement.decorated(_NOT_AN_INTERFACE):
        return
    inside, tail = bracketed(statement.code, function.end() - 1)
    listed = split_list(inside)
    bound = bool(listed) and listed[0].partition(":")[0] in ("self", "cls")
    if owner is None and not bound and not statement.decorated(_UNBOUND):
        return
    if is_handler(statement) or name == "main":
        yield declared(statement, "alias", name, owner)
    else:
        parameters = _parameters(listed[bound:])
        wire = "a property" if statement.decorated(_PROPERTY) else ""
        found = declared(statement, "function", name, owner, parameters=parameters, wire=wire)
        found.is_async, found.type = bool(function[1]), returns[1].lower() if (returns := _RETURNS.match(tail)) else ""
        found.warns = any(
            "Deprecat" in inner.bare or "FutureWarning" in inner.bare for inner in statement.descendants()
        )
        yield found


def _parameters(listed: list[str]) -> tuple[Parameter, ...]:
    parameters = []
    by_name_only = False
    for index, item in enumerate(listed):
        name = item.partition("=")[0].partition(":")[0]
        if name.startswith("**"):
            parameters.append(Parameter(optional=True, passing="more names"))
        elif name.startswith("*"):
            by_name_only = True
            parameters += [Parameter(optional=True, passing="more positions")] * (name != "*")
        elif by_name_only:
            parameters.append(Parameter(name, optional="=" in item, passing="name"))
        elif name != "/":
            unnamed = name.startswith("_") or "/" in listed[index:]
            parameters.append(Parameter(name, optional="=" in item, passing="position" if unnamed else "either"))
    return tuple(parameters)


def _imports(statement: Statement, exported: bool) -> Iterator[Declaration]:
    if imported := _IMPORT.match(statement.code):
        for item in imported[2].rstrip(")").split(","):
            name = item.rpartition(" ")[2]
            public = exported and imported[1].startswith(".") and not name.startswith("_")
            yield declared(statement, "value" if public else "alias", name)


def _assignment(
    statement: Statement, assigned: re.Match[str], owner: str | None, holder: Statement | None
) -> Iterator[Declaration]:
    name, annotation, value = assigned[1], assigned[2] or "", assigned[3]
    if name == "__all__":
        for export in STRING.findall(value or ""):
            yield declared(statement, "value", export, "__all__")
    elif name.startswith("_") or (not annotation and value is None):
        return
    elif value and _SERIALIZER_FIELD.match(value):
        yield declared(statement, "field", name, owner, surface="schema", required=not _DEFAULTED.search(value))
    elif holder and annotation and (_SCHEMA_CLASS.search(holder.code) or holder.decorated(_RECORD)):
        required = (value is None and "NotRequired" not in annotation) or (value or "").startswith("Field(...")
        plain = annotation if annotation in ("int", "str", "float", "bool") else ""
        yield declared(statement, "field", name, owner, surface="schema", type=plain, required=required)
    elif holder and _ENUM.search(holder.code):
        yield declared(statement, "field", name, owner, wire=value if value and value.startswith('"') else "")
    else:
        yield declared(statement, "alias", name, owner)
