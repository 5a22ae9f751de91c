"""Finding words in a column. Substrings rather than tokens, since Chinese has no spaces to split at."""

from typing import Any

from django.db.models import F, Q
from django.db.models.lookups import IContains


class Like(IContains):
    """PostgreSQL estimates ILIKE and serves it from a trigram index. For Django's UPPER() it can do neither."""

    collation = ""

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = compiler.compile(self.lhs)
        pattern, values = self.process_rhs(compiler, connection)
        return f"{column}{self.collation} ILIKE {pattern}", [*parameters, *values]


class AsciiLike(Like):
    """Several times as fast on each row as the database's own locale, but no index serves it."""

    collation = ' COLLATE "C"'


def in_text(field: str, words: str, *, is_indexed: bool = False) -> Q:
    """In any case."""
    if words.lower() == words.upper():
        found = Q(**{f"{field}__contains": words})
    else:
        found = Q((AsciiLike if words.isascii() and not is_indexed else Like)(F(field), words))
    return Q(**{f"{field}__gt": ""}) & found


def in_id(field: str, words: str) -> Q:
    """As typed, or in lower case. Every row has an id, and folding them all would double the time."""
    return Q(*((f"{field}__contains", form) for form in sorted({words, words.lower()})), _connector=Q.OR)
