"""The public and protected members of Java and C# source."""

from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import STRING, WORD, bracketed, split_list
from attribution.rules.code.interface.declarations import Declaration, Parameter, declared
from attribution.rules.code.interface.routes import is_handler
from attribution.rules.code.outline import Statement

_MODIFIERS = (
    r"((?:(?:public|protected|private|static|final|abstract|default|synchronized|native|sealed"
    r"|virtual|override|async|readonly|partial|const|required)\b ?)*)"
)
_TYPE = deferred(rf"{_MODIFIERS}(class|interface|enum|record|struct) (\w+)")
_METHOD = deferred(rf"{_MODIFIERS}(?:<[^()=]*?>(?=\w+\W))?([\w.<>\[\],? ]*?) ?\b(\w+)\(")
FIELD = deferred(rf"{_MODIFIERS}([\w.<>\[\],?]+?) ?\b(\w+)(?:=|$)")
# Out of context, a method with no body and no modifier belongs to an interface.
_BODILESS = deferred(r"(?:void |boolean |int |long |[A-Z]\w*(?: |<[^()=]*>))[a-z]\w*\([^=]*\)")
_DECORATION = deferred(r"@[\w.]+(?:\([^()]*\))? ?|\bfinal |(?<![\w\]>?])\[[A-Z][^\]]*\]")
_PARAMETER = deferred(r"(.*?) ?(\w+)(=.*)?$")
_JSON_KEY = deferred(r"@(?:JsonProperty|SerializedName)\(")
_LOMBOK = {deferred(r"@(?:Getter|Data|Value)$"): ("get", "is"), deferred(r"@(?:Setter|Data)$"): ("set",)}
_COMPONENT = deferred(r"@(?:Service|Component|Repository|(?:Rest)?Controller|Configuration)\b")
_WIRED = deferred(r"@(?:Override|Bean|Autowired|Inject|Http[A-Z]\w+)\b")
# A C# constructor that takes services is called by the container.
_TAKES_SERVICES = deferred(r"[(,]I[A-Z][a-z]")


def declarations(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        holder = _TYPE.match(statement.parent.code) if statement.parent else None
        if statement.parent and not (holder and _is_visible(holder[1])):
            continue
        code, owner = statement.code[:600], holder[3] if holder else None
        in_interface = bool(holder and holder[2] == "interface")
        if named := _TYPE.match(code):
            if _is_visible(named[1]):
                components = code.find("(") if named[2] == "record" else -1
                parameters = _parameters(bracketed(code, components)[0]) if components >= 0 else None
                yield declared(statement, "type", named[3], parameters=parameters)
                if named[2] == "class" and code.startswith("(", named.end()):
                    # C#'s primary constructor.
                    yield declared(statement, "alias", named[3], named[3])
        elif _JSON_KEY.match(code):
            yield declared(statement, "field", "".join(STRING.findall(code)[:1]), owner, surface="schema")
        elif holder and holder[2] == "enum" and code.partition("(")[0].partition(",")[0].isupper():
            for constant in split_list(code):
                yield declared(statement, "field", "".join(WORD.findall(constant)[:1]), owner)
        elif statement.parent is None and _BODILESS.fullmatch(code) and not statement.text.endswith("{"):
            yield from _member(statement, code, owner, in_interface=True)
        elif code.startswith("private") and (field := FIELD.match(code)):
            yield from _accessors(statement, field[3], owner)
        elif in_interface or code.startswith(("public", "protected")):
            yield from _member(statement, code, owner, in_interface)


def _member(statement: Statement, code: str, owner: str | None, in_interface: bool) -> Iterator[Declaration]:
    if method := _METHOD.match(code):
        if "private" in method[1]:
            return
        is_component = method[3] == owner and statement.parent and statement.parent.decorated(_COMPONENT)
        is_injected = is_component or (not method[2] and _TAKES_SERVICES.search(code))
        if is_handler(statement) or statement.decorated(_WIRED) or is_injected or "override" in method[1]:
            yield declared(statement, "alias", method[3], owner)
            return
        parameters = _parameters(bracketed(statement.code, method.end() - 1)[0])
        required = (in_interface and not statement.text.endswith("{")) or "abstract" in method[1]
        wire = "static" if "static" in method[1] else ""
        yield declared(
            statement, "function", method[3], owner, parameters=parameters, type=method[2], wire=wire, required=required
        )
    elif field := FIELD.match(code):
        yield declared(statement, "field", field[3], owner, type=field[2].removesuffix("?"))


def _accessors(field: Statement, name: str, owner: str | None) -> Iterator[Declaration]:
    """The methods that Lombok writes."""
    for mark, prefixes in _LOMBOK.items():
        if field.decorated(mark) or (field.parent and field.parent.decorated(mark)):
            yield from (declared(field, "alias", prefix + name[0].upper() + name[1:], owner) for prefix in prefixes)


def _is_visible(modifiers: str) -> bool:
    return "public" in modifiers or "protected" in modifiers


def _parameters(code: str) -> tuple[Parameter, ...]:
    matches = (_PARAMETER.match(item[:200]) for item in split_list(_DECORATION.sub("", code), types=True))
    return tuple(
        Parameter(optional=True, passing="more positions")
        if "..." in match[1] or match[1].startswith("params ")
        else Parameter(match[2], match[1].removesuffix("?"), optional=bool(match[3]))
        for match in matches
        if match
    )
