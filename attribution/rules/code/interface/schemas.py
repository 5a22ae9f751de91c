"""Protocol Buffers and GraphQL schemas."""

from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import STRING, WORD, bracketed
from attribution.rules.code.interface.declarations import Declaration, Parameter, declared
from attribution.rules.code.outline import Statement

_PROTO_TYPE = deferred(r"(?:message|enum|service|package) ([\w.]+)")
_PROTO_FIELD = deferred(r"(?:(optional|required|repeated) )?(map<[^>]*>|[\w.]+ )?(\w+)=(-?\d+)")
_PROTO_CALL = deferred(r"rpc (\w+)(\(.*?\)returns\(.*?\))?")
_RESERVED_RANGE = deferred(r"(\d+)(?: to (\d+))?")
_GRAPHQL_TYPE = deferred(r"(?:extend )?(type|input|interface|enum|union|scalar) (\w+)")
_GRAPHQL_FIELD = deferred(r"(\w+)([(:])")
_GRAPHQL_VALUE = deferred(r":([\w\[\]!]+?(?:[\]!]+|\b))(=)?")
_GRAPHQL_ARGUMENT = deferred(rf"(\w+){_GRAPHQL_VALUE.pattern}")
_OPERATION = deferred(r"(?:query|mutation|subscription|fragment)\b|$")


def protobuf(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        code = statement.code
        owner = next((held[1] for up in statement.ancestors() if (held := _PROTO_TYPE.match(up.code))), None)
        if named := _PROTO_TYPE.match(code):
            yield declared(statement, "type", named[1], surface="schema")
        elif call := _PROTO_CALL.match(code):
            yield declared(statement, "function", call[1], owner, surface="schema", wire=call[2] or "")
        elif code.startswith("reserved"):
            # Reserving a field's name or number is the way to retire it.
            spans = _RESERVED_RANGE.findall(STRING.sub("", code))
            numbers = [n for low, high in spans for n in range(int(low[:9]), int((high or low)[:9]) + 1)[:100]]
            for retired in (*STRING.findall(code), *(f"number {number}" for number in numbers)):
                yield declared(statement, "alias", retired, owner, surface="schema")
        elif (field := _PROTO_FIELD.match(code)) and not code.startswith("option "):
            spelled = ("repeated " if field[1] == "repeated" else "") + (field[2] or "").strip()
            required = field[1] == "required"
            wire = f"number {field[4]}"
            yield declared(
                statement, "field", field[3], owner, surface="schema", type=spelled, wire=wire, required=required
            )


def graphql(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        if any(_OPERATION.match(up.code) for up in statement.ancestors()) or (
            statement.children and not _GRAPHQL_TYPE.match(statement.code)
        ):
            continue
        holder = _GRAPHQL_TYPE.match(statement.parent.code) if statement.parent else None
        owner = holder[2] if holder else None
        if named := _GRAPHQL_TYPE.match(statement.code):
            yield declared(statement, "type", named[2], surface="schema")
        elif _GRAPHQL_FIELD.match(statement.code):
            yield from _graphql_fields(statement, owner, is_input=bool(holder and holder[1] == "input"))
        elif (holder and holder[1] == "enum") or statement.code.isupper():
            for value in WORD.findall(statement.code.partition("@")[0]):
                yield declared(statement, "field", value, owner, surface="schema")


def _graphql_fields(statement: Statement, owner: str | None, is_input: bool) -> Iterator[Declaration]:
    rest = statement.code
    while field := _GRAPHQL_FIELD.match(rest):
        inside, rest = bracketed(rest, field.end() - 1) if field[2] == "(" else ("", rest[field.end() - 1 :])
        parameters = tuple(
            Parameter(
                argument, spelled.rstrip("!"), optional=bool(default) or not spelled.endswith("!"), passing="name"
            )
            for argument, spelled, default in _GRAPHQL_ARGUMENT.findall(inside)
        )
        value = _GRAPHQL_VALUE.match(rest)
        spelled = value[1] if value else ""
        required = is_input and spelled.endswith("!") and not (value and value[2])
        spelled = spelled.rstrip("!") if is_input else spelled
        yield declared(
            statement,
            "field",
            field[1],
            owner,
            surface="schema",
            parameters=parameters,
            type=spelled,
            required=required,
        )
        rest = rest[value.end() :].lstrip(" ,") if value else ""
