"""Attributions as files: JSON with English or Chinese keys, and CSV for spreadsheets."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from attribution.categories import CATEGORIES
from attribution.models import Attribution
from attribution.review import record_words
from attribution.review.serializers import ENTRY_KEYS
from ingest.values import Json

FIRST_ERROR = ("step", "category", "action", "evidence", "evidence_step", "confidence")
CSV_COLUMNS = (
    *("run", "task_id", "version", "outcome", "verdict", *FIRST_ERROR, "secondary_causes", "consequences"),
    *("recoverable", "layer", "note", "needs_second_look", "reviewer", "reviewed_at", "snapshot"),
)
# A cell that opens with one of these is a formula to some spreadsheet.
FORMULA_MARKS = tuple("=+-@＝＋－＠\t\r\n")
# Excel keeps 15 digits of a number.
MAX_DIGITS = 15
# By the name that commands and addresses use: (file name's ending, media type).
FORMATS = {
    "json": ("json", "application/json"),
    "json-zh": ("zh.json", "application/json"),
    "csv": ("csv", "text/csv; charset=utf-8"),
}


def export(reviews: QuerySet[Attribution], format_: str) -> Iterator[bytes]:
    rows = reviews.select_related("run", "reviewer", "snapshot").defer("snapshot__data").order_by("pk")
    records = map(record_of, rows.iterator())
    if format_ == "csv":
        return map(str.encode, _csv(records))
    return map(str.encode, _json(map(record_words.in_chinese, records) if format_ == "json-zh" else records))


def record_of(review: Attribution) -> Json:
    return {
        "run": review.run.key,
        "task_id": review.task_id,
        "version": review.version,
        "outcome": review.outcome,
        "verdict": review.verdict,
        "first_error": {name: getattr(review, name) for name in FIRST_ERROR} if review.step else None,
        # In one order and with every key, whichever database held them.
        **{
            name: [{key: entry.get(key, "") for key in keys} for entry in getattr(review, name)]
            for name, keys in ENTRY_KEYS.items()
        },
        "recoverable": review.recoverable,
        "layer": review.layer,
        "note": review.note,
        "needs_second_look": review.needs_second_look,
        "reviewer": review.author,
        "reviewed_at": review.created_at.isoformat(),
        "snapshot": review.snapshot and review.snapshot.digest,
    }


def _json(records: Iterable[Json]) -> Iterator[str]:
    """An array with a record a line, which reads well in a diff."""
    yield "["
    for place, record in enumerate(records):
        yield f"{',' if place else ''}\n{json.dumps(record, ensure_ascii=False)}"
    yield "\n]\n"


def _csv(records: Iterable[Json]) -> Iterator[str]:
    # Without the byte order mark, Excel reads UTF-8 in the local code page.
    yield "\ufeff" + _csv_row(CSV_COLUMNS)
    for record in records:
        cells = record | (record["first_error"] or {})
        cells["reviewed_at"] = record["reviewed_at"][:19].replace("T", " ")
        cells["secondary_causes"] = "\n".join(
            f"step {cause['step']}: {CATEGORIES[cause['category']].name}. {cause['note']}".strip()
            for cause in record["secondary_causes"]
        )
        cells["consequences"] = "\n".join(
            f"step {entry['step']}: {entry['kind']} {entry['note']}".strip() for entry in record["consequences"]
        )
        yield _csv_row(map(cells.get, CSV_COLUMNS))


def _csv_row(cells: Iterable[Any]) -> str:
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_ALL).writerow(map(_inert, cells))
    return row.getvalue()


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps text from running as a formula, and an id from losing digits."""
    if not isinstance(cell, str):
        return cell
    loses_digits = cell.isdecimal() and (len(cell) > MAX_DIGITS or cell != (cell.lstrip("0") or "0"))
    return f"'{cell}" if loses_digits or cell.lstrip(" ").startswith(FORMULA_MARKS) else cell
