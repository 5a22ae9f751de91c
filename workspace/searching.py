"""Finding words in a column that no index serves, so that each row must be cheap to test."""

from typing import Any

from django.db.models import F, Q
from django.db.models.lookups import IContains


class Like(IContains):
    """PostgreSQL estimates how many rows ILIKE matches, and plans by that. For Django's UPPER() it has to guess."""

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = compiler.compile(self.lhs)
        pattern, values = self.process_rhs(compiler, connection)
        # Folding case by the database's own locale takes several times as long, and ASCII words do not need it.
        collation = ' COLLATE "C"' if self.rhs.isascii() else ""
        return f"{column}{collation} ILIKE {pattern}", [*parameters, *values]


def in_text(field: str, words: str) -> Q:
    """In any case."""
    if words.lower() == words.upper():
        return Q(**{f"{field}__contains": words})
    return Q(**{f"{field}__gt": ""}) & Q(Like(F(field), words))


def in_id(field: str, words: str) -> Q:
    """As typed, or in lower case. Every row has an id, and folding them all would double the time."""
    return Q(*((f"{field}__contains", form) for form in sorted({words, words.lower()})), _connector=Q.OR)
