"""Whether those who relied on an old declaration can use a new one."""

from attribution.patterns import deferred
from attribution.rules.code.interface.declarations import Declaration, Parameter

# A parameter of the first type may become one of the second, and every caller still compiles.
WIDER_TYPES = {
    "&String": ("&str",),
    "&PathBuf": ("&Path",),
    "int": ("long", "double"),
    "List": ("Collection", "Iterable"),
    "ArrayList": ("List", "Collection", "Iterable"),
    "Set": ("Collection", "Iterable"),
    "HashMap": ("Map",),
    "String": ("CharSequence",),
    "*os.File": ("io.Reader", "io.Writer"),
    "*bytes.Buffer": ("io.Reader", "io.Writer"),
}
ANY_TYPE = ("", "any", "unknown", "interface{}", "Object")
_GENERIC = deferred(r"&?impl (?:Into|AsRef|IntoIterator)\b|[A-Z](?:\[\])?$")
_VEC = deferred(r"&Vec<(.*)>$")
# Lifetimes, and the modules or packages ahead of a name.
_QUALIFIER = deferred(r"'\w+ ?|\b[a-z_]+::|\b(?:[a-z]+\.){2,}(?=[A-Z])")
_ARRAY = deferred(r"\b(?:Readonly)?Array<(\w+)>")


def breakage(old: Declaration, new: Declaration) -> str | None:
    """What broke, as the end of a sentence that starts with the name."""
    if new.kind == "alias" or (new.kind == "value" and old.kind != "value" and not new.type):
        return None
    if new.warns and not old.warns:
        return None
    if old.parameters is not None and new.parameters is not None:
        if reason := _parameters(old.parameters, new.parameters):
            return reason
        if old.is_async != new.is_async:
            return "became asynchronous" if new.is_async else "is no longer asynchronous"
    if old.wire != new.wire and (old.wire or old.surface != "code"):
        return f"changed from {old.wire or 'the default'} to {new.wire or 'the default'}"
    if new.required and not old.required:
        return "became required"
    if old.type and new.type and not _type_holds(old, new):
        return f"{'now returns' if old.kind == 'function' else 'is now'} {new.type}, not {old.type}"
    return None


def _type_holds(old: Declaration, new: Declaration) -> bool:
    before, after = (set(_plain(declaration.type).split("|")) for declaration in (old, new))
    if before == after or old.type in ("any", "unknown") or (old.type == "void" and old.kind == "function"):
        return True
    if old.kind == "function" or old.surface == "schema":
        # GraphQL's `!` promises more to a reader.
        return after <= before or new.type == f"{old.type}!"
    return old.surface == "code" and before <= after


def _plain(spelled: str) -> str:
    return _ARRAY.sub(r"\1[]", _QUALIFIER.sub("", spelled)).replace("interface{}", "any").removeprefix("readonly ")


def _accepts(old: str, new: str) -> bool:
    old, new = _plain(old), _plain(new)
    return (
        not old
        or new in ANY_TYPE
        or set(old.split("|")) <= set(new.split("|"))
        or new.partition("<")[0] in WIDER_TYPES.get(old.partition("<")[0], ())
        or bool(_GENERIC.match(new))
        or _VEC.sub(r"&[\1]", old) == new
    )


def _parameters(old: tuple[Parameter, ...], new: tuple[Parameter, ...]) -> str | None:
    before, after = ([p for p in side if p.passing in ("position", "either")] for side in (old, new))
    open_ends = {parameter.passing for parameter in new}
    named = {parameter.name: parameter for parameter in new if parameter.passing in ("either", "name")}
    known = {parameter.name for parameter in old}
    for index, parameter in enumerate(new):
        is_new = parameter.name not in known if parameter.passing == "name" else index >= len(before)
        if is_new and not parameter.optional and (parameter.name not in known or not parameter.name):
            return f"requires a new parameter, {parameter.name or parameter.type}"
    for index, parameter in enumerate(before):
        if index < len(after):
            if reason := _at_position(parameter, after[index], known):
                return reason
        elif "more positions" not in open_ends:
            return (
                f"no longer takes {parameter.name or parameter.type} by position"
                if parameter.name in named
                else _lost(parameter)
            )
    for parameter in old:
        if parameter.passing == "name" and parameter.name in named:
            if parameter.optional and not named[parameter.name].optional:
                return f"now requires {parameter.name}"
            if not _accepts(parameter.type, named[parameter.name].type):
                return f"changed the type of {parameter.name}"
        elif parameter.passing == "name" and "more names" not in open_ends:
            return _lost(parameter)
    return None


def _lost(parameter: Parameter) -> str:
    return f"lost the parameter {parameter.name or parameter.type}"


def _at_position(old: Parameter, new: Parameter, known: set[str]) -> str | None:
    if old.name != new.name and (old.passing == "either" or new.name in known):
        return f"takes {new.name} where it took {old.name}"
    if old.optional and not new.optional:
        return f"now requires {new.name}"
    if not _accepts(old.type, new.type):
        return f"takes {new.type} where it took {old.type}"
    return None
