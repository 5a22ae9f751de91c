"""The exports of JavaScript and TypeScript source."""

import re
from collections.abc import Iterator
from dataclasses import replace

from attribution.patterns import deferred
from attribution.rules.code.brackets import WORD, bracketed, outermost, partition_outermost, split_list
from attribution.rules.code.interface.declarations import Declaration, Kind, Parameter, declared
from attribution.rules.code.interface.routes import is_handler
from attribution.rules.code.outline import Statement

_GENERICS = r"(?:<[^()]*>)?"
_EXPORT = deferred(
    r"export (default\b ?)?(?:declare |abstract )*(async )?"
    r"(function\*?|class|interface|type|(?:const )?enum|const|let|var|namespace)\b ?([\w$]*)"
)
_COMMONJS = deferred(r"(?:module\.)?exports\.([\w$]+)=")
_LIST = deferred(r"(?:export(?: type)?|module\.exports=)$")
_WHOLE_MODULE = deferred(r'export\*(?:as (\w+) )?from("[^"]*")')
_DEFAULT = deferred(r"export default\b|module\.exports=.")
_LOCAL_FUNCTION = deferred(r"(?:async )?function\*? ?([\w$]+)|(?:const|let) ([\w$]+)")
_CALLABLE = deferred(rf"(?::[^=]+)?(?:=(async\b ?)?(?:function\b ?[\w$]*)?)?{_GENERICS}\(")
_MEMBER = deferred(
    r"((?:(?:public|static|async|readonly|abstract|override|get|set|declare) )*)([A-Za-z$][\w$]*)([?!]?)"
)
_NOT_MEMBERS = {
    *("if", "for", "while", "switch", "catch", "function", "return", "else", "do", "try", "with", "await", "super"),
    *("private", "protected", "default", "case", "const", "let", "var"),
}
_TYPE_ALIAS = deferred(r"(?:export )?type (\w+)=\|?(.+)")
# Plain JavaScript makes a parameter optional in the body.
_DEFAULTED = deferred(r"\b(\w+)(?:\|\||\?\?|\?\.|===?undefined)")
_PRIMITIVE = deferred(r"(?:string|number|boolean|Date|bigint)\b")
_MODIFIERS = deferred(r"@\w+\([^()]*\)|\b(?:public|private|protected|readonly) ")


def declarations(statements: list[Statement], name: str) -> Iterator[Declaration]:
    listed = {
        entry
        for statement in statements
        if _LIST.match(statement.code) or _DEFAULT.match(statement.code)
        for part in (statement, *statement.children)
        for entry in WORD.findall(part.bare)
    }
    aliases = {alias[1]: alias[2] for statement in statements if (alias := _TYPE_ALIAS.fullmatch(statement.code))}
    for statement in statements:
        if statement.parent is None:
            yield from (_spelled_out(found, aliases) for found in _top_level(statement, listed))
        elif statement.parent.parent is None and (export := _EXPORT.match(statement.parent.code)):
            yield from (_spelled_out(found, aliases) for found in _inside(statement, export[3], export[4]))


def _spelled_out(found: Declaration, aliases: dict[str, str]) -> Declaration:
    found.type = aliases.get(found.type, found.type)
    if found.parameters and aliases:
        found.parameters = tuple(replace(each, type=aliases.get(each.type, each.type)) for each in found.parameters)
    return found


def _top_level(statement: Statement, listed: set[str]) -> Iterator[Declaration]:
    code = statement.code
    if export := _EXPORT.match(code):
        name = "default" if export[1] else export[4]
        yield _named(statement, name, code[export.end() :], export[3], bool(export[2]))
    elif export := _COMMONJS.match(code):
        yield _named(statement, export[1], code[export.end() - 1 :], "const", is_async=False)
    elif _LIST.match(code):
        for child in statement.children:
            for item in split_list(child.code):
                if words := WORD.findall(item.partition(":")[0].partition("(")[0]):
                    yield declared(child, "value", words[-1])
    elif export := _WHOLE_MODULE.match(code):
        yield declared(statement, "value", export[1] or f"everything in {export[2]}")
    elif _DEFAULT.match(code):
        yield declared(statement, "value", "default")
    elif (local := _LOCAL_FUNCTION.match(code)) and (local[1] or local[2]) in listed:
        function = _named(statement, local[1] or local[2], code[local.end() :], "const", code.startswith("async "))
        if function.kind == "function":
            yield function
    elif statement.indent:
        yield from _member(statement, None)


def _named(statement: Statement, name: str, rest: str, keyword: str, is_async: bool) -> Declaration:
    if call := _CALLABLE.match(rest):
        inside, tail = bracketed(rest, call.end() - 1)
        if keyword not in ("class", "type"):
            return _function(statement, name, "", inside, tail, is_async or bool(call[1]))
    kind: Kind = "value" if keyword in ("const", "let", "var") else "type"
    is_union = (
        keyword == "type" and rest.startswith("=") and ("|" in rest or '"' in rest[:2] or _PRIMITIVE.match(rest[1:]))
    )
    union = rest[1:].lstrip("|") if is_union else ""
    return declared(statement, kind, name, type=union)


def _function(
    statement: Statement, name: str, owner: str | None, inside: str, tail: str, is_async: bool
) -> Declaration:
    returns = tail[1:].partition("=>")[0] if tail.startswith(":") else ""
    defaulted = {name for line in statement.children[:10] for name in _DEFAULTED.findall(line.bare)}
    parameters = tuple(_parameter(item, defaulted) for item in split_list(_MODIFIERS.sub("", inside), types=True))
    # Where a promise is declared, `async` changes nothing for callers.
    is_async = is_async or returns.startswith("Promise")
    return declared(statement, "function", name, owner, parameters=parameters, type=returns, is_async=is_async)


def _parameter(item: str, defaulted: set[str]) -> Parameter:
    if item.startswith("..."):
        return Parameter(optional=True, passing="more positions")
    default = outermost(item).replace("=>", "~~").find("=")
    head = item if default < 0 else item[:default]
    name, annotation = partition_outermost(head, ":")
    optional = default >= 0 or name.endswith("?") or item in defaulted
    # An inline object type is compared by what it requires.
    if annotation.startswith("{"):
        annotation = "{" + ",".join(sorted(re.findall(r"(\w+):", annotation))) + "}"
    return Parameter("an object" if name.startswith("{") else name.rstrip("?"), annotation, optional)


def _inside(statement: Statement, keyword: str, owner: str) -> Iterator[Declaration]:
    if keyword.endswith("enum"):
        for item in split_list(statement.code):
            name, _, value = item.partition("=")
            yield declared(statement, "field", name, owner, wire=value)
    elif keyword in ("class", "interface", "type"):
        yield from _member(statement, owner, is_shape=keyword != "class")


def _member(statement: Statement, owner: str | None, is_shape: bool = False) -> Iterator[Declaration]:
    member = _MEMBER.match(statement.code)
    if not member or member[2] in _NOT_MEMBERS or is_handler(statement) or "@internal" in statement.notes:
        return
    rest = statement.code[member.end() :]
    if call := re.match(rf"{_GENERICS}\(", rest):
        inside, tail = bracketed(rest, call.end() - 1)
        # Out of context, only a body or a return type tells a method from a call.
        is_method = tail.startswith(":") or (not tail and statement.text.endswith("{") and rest.endswith(")"))
        if owner is not None or is_method:
            yield _function(statement, member[2], owner, inside, tail, "async " in member[1])
    elif rest.startswith(":") and (owner is not None or _PRIMITIVE.match(rest[1:])):
        annotation = rest[1:].partition("=")[0].rstrip(",")
        required = is_shape and not member[3]
        yield declared(statement, "field", member[2], owner, type=annotation, required=required)
