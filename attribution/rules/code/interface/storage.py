"""Tables and columns, as SQL, Prisma and the common ORMs declare them."""

import re
from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import STRING, WORD, bracketed, split_list
from attribution.rules.code.interface.declarations import Declaration, declared
from attribution.rules.code.interface.java import FIELD
from attribution.rules.code.outline import Language, Statement

# Django, SQLAlchemy, Peewee, Sequelize and Drizzle.
_COLUMN = deferred(
    r"(\w+)(?::Mapped\[(.*?)\])?=(?:(?:models|db|sa|sqlalchemy|peewee)\.)?"
    r"((?<=\.)[A-Z]\w*Field|ForeignKey|OneToOneField|ManyToManyField|Column|mapped_column)\("
    r"|(\w+):()(DataTypes\.\w+|Sequelize\.[A-Z]+\b|(?:text|varchar|integer|serial|boolean|timestamp|uuid|numeric|bigint|jsonb?)(?=\(\"))"
)
_MAPPED = deferred(r"(\w+):Mapped\[(.*)\]$")
_TYPED = deferred(r"(\w+):([^=]+)(?!.*Relationship\()")
_TABLE_NAME = deferred(r'(?:__tablename__|db_table)="(\w+)"|@(?:Table|Entity)\((?:name=)?"(\w+)"|@@map\("(\w+)"')
_UNIQUE = deferred(r"unique_together=|@@unique\(")
_HOLDER = deferred(r"\b(?:class|model|enum) (\w+)")
_DJANGO_MODEL = deferred(r"class (\w+)\(models\.Model\)")
_COLUMN_NAME = deferred(r'(?:db_column=|@map\(|Column\((?:\{?name[=:])?|mapped_column\()"(\w+)"')
# The options that shape the column. Labels, help texts, validators and defaults do not.
_SHAPING = deferred(
    r"\b(?:max_length|length|max_digits|decimal_places|null|nullable|allowNull|unique|primary_key)[=:]\w+|\.notNull|@unique|@id\b|@db\.\w+(?:\(\d+\))?"
)
_SQL_TYPE = deferred(
    r"\b(?:Big|Small)?(?:Integer|String|Text|Boolean|Float|Numeric|DateTime|Date|JSON|UUID)\b(?:\(\d[\d,]*\))?"
)
_ANNOTATED = deferred(r"@(?:\w*Column|Id|ManyToOne)\b")
_ENTITY = deferred(r"@Entity\b")
_NOT_STORED = deferred(r"@(?:Transient|OneToMany)")
_PROPERTY = deferred(r"(?:\w+ )*(\w+)[?!]?:([^=]+)")
_PRISMA_FIELD = deferred(r"(\w+) (\w+(?:\[\]|\?)?)")

_CREATE = deferred(r"create table(?: if not exists)? ?([\w.`]+)\(", re.IGNORECASE)
_SQL_COLUMN = deferred(
    r"`?(\w+)`? ?((?:big|small|tiny)?(?:int\w*|serial|text)|(?:var)?char\w*|bool\w*|date\w*|time\w*|numeric"
    r"|decimal|real|float|double|uuid|jsonb?|blob|bytea)\b(\([\d,]+\))?",
    re.IGNORECASE,
)


def columns(statements: list[Statement], language: Language) -> Iterator[Declaration]:
    for statement in statements:
        code = statement.code
        holder = _HOLDER.search(statement.parent.code) if statement.parent else None
        if statement.parent and not holder and language in ("python", "java", "prisma"):
            continue
        owner = holder[1] if holder else None
        if table := _TABLE_NAME.match(code) or _DJANGO_MODEL.match(code):
            yield declared(statement, "type", next(filter(None, table.groups())), surface="storage")
        elif _UNIQUE.match(code):
            yield _column(statement, f"unique {', '.join(STRING.findall(code)) or code[9:-1]}", None, "", "")
        elif language == "prisma":
            yield from _prisma(statement, owner)
        elif column := _COLUMN.match(code):
            name, mapped, kind = column.groups()[:3] if column[1] else column.groups()[3:]
            spelled = " ".join([mapped or kind, *_SQL_TYPE.findall(STRING.sub("", code[column.end() :]))[:1]])
            if name == "type" and statement.parent:
                name = statement.parent.code.rstrip(":")
            yield _column(statement, name, owner, spelled, code)
        elif column := _MAPPED.match(code) or _sqlmodel_column(statement):
            yield _column(statement, column[1], owner, column[2], code)
        elif not statement.is_decorator and (statement.decorators or statement.parent):
            yield from _annotated(statement, owner, language)
        elif _ANNOTATED.match(code) and not statement.target:
            yield _column(statement, "a column", owner, "", code)


def _sqlmodel_column(statement: Statement) -> re.Match[str] | None:
    return _TYPED.match(statement.code) if statement.parent and "table=True" in statement.parent.code else None


def _annotated(statement: Statement, owner: str | None, language: Language) -> Iterator[Declaration]:
    """JPA and TypeORM."""
    options = "".join(mark.code for mark in statement.decorators if _ANNOTATED.match(mark.code))
    if language == "javascript" and options and (member := _PROPERTY.match(statement.code)):
        yield _column(statement, member[1], owner, member[2], options)
    elif language == "java" and (options or (statement.parent and statement.parent.decorated(_ENTITY))):
        field = FIELD.match(statement.code[:300])
        if field and "static" not in field[1] and not statement.decorated(_NOT_STORED):
            yield _column(statement, field[3], owner, field[2], options)


def _prisma(statement: Statement, owner: str | None) -> Iterator[Declaration]:
    code = statement.code
    if holder := _HOLDER.match(code):
        yield declared(statement, "type", holder[1], surface="storage")
    elif code.startswith(("generator ", "datasource ")) or "@relation" in code:
        return
    elif field := _PRISMA_FIELD.match(code):
        if not field[2].endswith("[]"):
            yield _column(statement, field[1], owner, field[2], code)
    elif owner and WORD.fullmatch(code):
        yield declared(statement, "field", code, owner, surface="storage")


def _column(statement: Statement, name: str, owner: str | None, spelled: str, options: str) -> Declaration:
    """Code that maps a column fails until the column exists, so every new one is `required`."""
    renamed = _COLUMN_NAME.search(options)
    shape = ", ".join(sorted(_SHAPING.findall(STRING.sub("", options))))
    return declared(
        statement,
        "field",
        renamed[1] if renamed else name,
        owner,
        surface="storage",
        type=spelled,
        wire=shape,
        required=True,
    )


def sql(statements: list[Statement], name: str) -> Iterator[Declaration]:
    for statement in statements:
        code = statement.code
        table = _CREATE.match(code)
        if table:
            yield declared(statement, "type", table[1], surface="storage")
        for item in split_list(bracketed(code, table.end() - 1)[0] if table else code):
            if column := _SQL_COLUMN.match(item):
                required = "not null" in item.lower() and "default" not in item.lower()
                spelled = (column[2] + (column[3] or "")).lower()
                found = declared(
                    statement,
                    "field",
                    column[1],
                    table[1] if table else None,
                    surface="storage",
                    type=spelled,
                    required=required,
                )
                found.text = next(
                    (line.strip() for line in statement.text.splitlines() if column[1] in line), statement.text
                )
                yield found
