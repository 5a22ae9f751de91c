"""One promise that code makes to those who use it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from attribution.patterns import deferred
from attribution.rules.code.outline import Statement

# Who relies on it: other code, HTTP clients, readers of a wire format, the stored data, or a command's users.
Surface = Literal["code", "route", "schema", "storage", "option"]
# An `alias` only keeps a name alive, as an import or an assignment does. Losing one is no break.
Kind = Literal["function", "type", "field", "value", "alias"]

DEPRECATED = deferred(r"deprecat|已?[废弃][弃用]", re.IGNORECASE)


@dataclass(frozen=True)
class Parameter:
    name: str = ""
    type: str = ""
    optional: bool = False
    passing: Literal["position", "either", "name", "more positions", "more names"] = "position"


@dataclass
class Declaration:
    surface: Surface
    kind: Kind
    name: str
    # As written.
    text: str
    # The class, message or table. None where the fragment does not show it; empty at the top level.
    owner: str | None = ""
    parameters: tuple[Parameter, ...] | None = None
    # A field's type, or what a function returns.
    type: str = ""
    # What identifies it outside the code: a field number, a JSON key, a column's constraints.
    wire: str = ""
    # Callers or implementers must supply it, so adding it is a break.
    required: bool = False
    is_async: bool = False
    deprecated: bool = False
    # It warns callers who use it in an old way.
    warns: bool = False

    @property
    def key(self) -> Hashable:
        shape = (self.parameters, self.type, self.wire, self.required, self.is_async)
        return self.surface, self.kind, self.owner, self.name, shape

    @property
    def title(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def is_deprecated(statement: Statement) -> bool:
    start = (statement, *statement.decorators[:20], *statement.children[:3])
    return bool(DEPRECATED.search(statement.notes[-2000:])) or any(
        DEPRECATED.search(part.code, 0, 500) for part in start
    )


def declared(
    statement: Statement,
    kind: Kind,
    name: str,
    owner: str | None = "",
    *,
    surface: Surface = "code",
    parameters: tuple[Parameter, ...] | None = None,
    type: str = "",
    wire: str = "",
    required: bool = False,
    is_async: bool = False,
) -> Declaration:
    deprecated = is_deprecated(statement)
    return Declaration(
        surface, kind, name, statement.text, owner, parameters, type, wire, required, is_async, deprecated
    )
