"""Everything that a changed region declares, before and after."""

from collections.abc import Callable, Iterator

from attribution.patterns import deferred
from attribution.rules.code.changes import Change
from attribution.rules.code.interface import go, java, javascript, openapi, python, rust, schemas, storage
from attribution.rules.code.interface.declarations import Declaration
from attribution.rules.code.interface.routes import response_keys, routes
from attribution.rules.code.outline import Language, Statement, outline

READERS: dict[Language, Callable[[list[Statement], str], Iterator[Declaration]]] = {
    "python": python.declarations,
    "javascript": javascript.declarations,
    "go": go.declarations,
    "rust": rust.declarations,
    "java": java.declarations,
    "proto": schemas.protobuf,
    "graphql": schemas.graphql,
    "sql": storage.sql,
}
# No other code imports from these, though the routes and tables that they declare are as public as any.
PRIVATE_PATH = deferred(
    r"(?:^|/)(?:internal|_[a-z]\w*|private|cmd|bin|scripts?|examples?|benchmarks?|benches|vendor|node_modules)/"
    r"|(?:^|/)(?:_[a-z]\w*\.py|main\.(?:go|rs)|setup\.py|manage\.py)$"
)
# A Python function's body declares nothing but routes, options, response keys and the columns of a local model.
DECLARED_IN_BODIES = (
    *("@", "class ", "add_argument", "option(", "path(", "url(", "url_rule", "route", "blueprint", "prefix"),
    *("json", "return {", "return{"),
)
_ENTRY_POINT = deferred(r'"(\./[\w/*-]+)" ?:')
_EMBEDDED_GRAPHQL = deferred(r"(?:gql|graphql|buildSchema|typeDefs ?= ?)\(?`([^`]*)`")


def declarations_of(change: Change) -> tuple[list[Declaration], list[Declaration]]:
    if change.is_in_body_without(DECLARED_IN_BODIES):
        return [], []
    before, after = change.texts
    if change.name == "package.json":
        return _entry_points(before), _entry_points(after)
    if change.language is None:
        is_document = openapi.DOCUMENT.search(change.path) or before.startswith(("openapi:", "swagger:"))
        return (list(openapi.declarations(before)), list(openapi.declarations(after))) if is_document else ([], [])
    old, new = _read(change, change.language, change.old, before), _read(change, change.language, change.new, after)
    old_keys, new_keys = list(response_keys(change.old)), list(response_keys(change.new))
    # A body that is now built elsewhere may well have the same keys.
    return (old + old_keys, new + new_keys) if old_keys and new_keys else (old, new)


def _entry_points(manifest: str) -> list[Declaration]:
    return [Declaration("code", "value", found[1], found[0]) for found in _ENTRY_POINT.finditer(manifest)]


def _read(change: Change, language: Language, statements: list[Statement], text: str) -> list[Declaration]:
    reader = java.declarations if change.name.endswith(".cs") else READERS.get(language)
    found = list(reader(statements, change.name)) if reader else []
    if PRIVATE_PATH.search(change.path) or (language == "go" and text.startswith("package main")):
        found = [item for item in found if item.surface != "code" or item.wire.startswith("JSON")]
    if language in ("python", "javascript", "java", "prisma"):
        stored = list(storage.columns(statements, language))
        # A mapped attribute is judged as a column: its migration is what makes the change safe.
        lines = {column.text for column in stored if column.kind == "field"}
        found = [item for item in found if item.text not in lines] + stored
    if language == "javascript":
        for schema in _EMBEDDED_GRAPHQL.findall(text):
            found += schemas.graphql(outline(schema, "graphql"), change.name)
    return [*found, *routes(statements, language)]
