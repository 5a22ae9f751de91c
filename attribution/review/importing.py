"""Reading attribution records into a project. A bad record costs only itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext
from rest_framework import serializers

from attribution.models import Attribution
from attribution.review import recording, viewing
from attribution.review.record_words import KEYS, in_english
from attribution.review.records import FIRST_ERROR, record_of
from attribution.review.serializers import ENTRY_KEYS, AttributionSerializer, first_problem
from ingest.documents import Document, documents
from ingest.items import BadRecordError, Rejected, Skipped
from ingest.models import LABEL_LENGTH
from ingest.redaction import redact
from ingest.sources import Source
from ingest.values import TOO_DEEP, Json, as_time, is_too_deep
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

Fate = Literal["stored", "replaced", "unchanged"]

PROBLEMS_KEPT = 1000
# What the API's lists add to a record, so that they can be imported as they are.
IGNORED_KEYS = ("id", "is_current", "is_imported")
# Who and when say nothing of whether two reviews agree.
PROVENANCE = dict.fromkeys(("reviewer", "reviewed_at", "snapshot"))
VERDICTS_WITHOUT_A_STEP = (Attribution.Verdict.NOT_A_FAILURE, Attribution.Verdict.CANNOT_TELL)


class Problem(NamedTuple):
    place: str
    cause: str


@dataclass
class Summary:
    stored: int = 0
    replaced: int = 0
    unchanged: int = 0
    rejected: int = 0
    problems: list[Problem] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.stored} stored, {self.replaced} replaced, {self.unchanged} unchanged, {self.rejected} rejected"


class RecordSerializer(AttributionSerializer):
    """A record may also say what a reviewer cannot type."""

    KEPT_WITHOUT_A_STEP = (*AttributionSerializer.KEPT_WITHOUT_A_STEP, "task_id", "version", "outcome", "credit")

    credit = serializers.CharField(max_length=LABEL_LENGTH, required=False)
    needs_second_look = serializers.BooleanField(required=False)

    class Meta(AttributionSerializer.Meta):
        fields = [*AttributionSerializer.Meta.fields, "credit"]
        read_only_fields = ["is_current", "is_imported"]


def import_records(project: Project, user: User, sources: Iterable[Source], *, replace: bool = False) -> Summary:
    """A review that says something else is kept, unless `replace` is set."""
    summary = Summary()
    for place, value in _values(sources):
        try:
            fate = _store(project, user, _flattened(value), replace=replace)
            setattr(summary, fate, getattr(summary, fate) + 1)
        except (RefusalError, BadRecordError) as error:
            summary.rejected += 1
            if len(summary.problems) < PROBLEMS_KEPT:
                summary.problems.append(Problem(place, redact(str(error))[:300].encode(errors="replace").decode()))
    audit.record(project, user, "reviews.import", str(summary))
    return summary


def _values(sources: Iterable[Source]) -> Iterator[tuple[str, Any]]:
    for name, content in sources:
        if isinstance(content, Rejected):
            yield name, content
        elif not isinstance(content, Skipped):
            place = None
            for place, (line, value) in enumerate(_records(documents(content)), start=1):
                yield f"{name}:{line} (record {place})", value
            if place is None:
                yield name, Rejected(cause=gettext("it holds no records"))


def _records(found: Iterable[Document]) -> Iterator[Document]:
    for line, value in found:
        if isinstance(value, Iterator):
            yield from value
        elif isinstance(value, dict) and isinstance(value.get("results"), list):
            yield from (Document(line, entry) for entry in value["results"])
        else:
            yield Document(line, value)


def _flattened(value: Any) -> Json:
    """In English, with the first error's fields among the others, and without what is null."""
    if isinstance(value, Rejected):
        raise RefusalError(value.cause)
    if not isinstance(value, dict):
        raise RefusalError(gettext("A record must be a JSON object."))
    if is_too_deep([value]):
        raise RefusalError(TOO_DEEP)
    if value.get("is_current") is False:
        raise RefusalError(gettext("That review was replaced or undone."))
    if isinstance(value.get("secondary_causes"), str):
        raise RefusalError(
            gettext("`secondary_causes` must be a list. A CSV export is for reading: import the JSON one.")
        )
    record = _known(in_english(value), (*KEYS.keys() - {"kind"}, *IGNORED_KEYS), gettext("a record"))
    first_error = _known(record.pop("first_error", {}), FIRST_ERROR, "`first_error`")
    for name, keys in ENTRY_KEYS.items():
        if isinstance(record.get(name), list):
            record[name] = [
                _known(entry, keys, gettext("an entry of `{name}`").format(name=name)) for entry in record[name]
            ]
    if twice := record.keys() & first_error.keys():
        raise RefusalError(gettext("`{name}` is given twice.").format(name=min(twice)))
    record |= first_error
    if record.get("verdict") in VERDICTS_WITHOUT_A_STEP and record.keys() & {"step", "category"}:
        raise RefusalError(
            gettext("A record with the verdict {name} has no first error.").format(name=record["verdict"])
        )
    return record


def _known(fields: Any, keys: Iterable[str], what: str) -> Json:
    """A misspelt key would otherwise lose its value without a word."""
    if not isinstance(fields, dict):
        raise RefusalError(gettext("Expected {what} to be an object.").format(what=what))
    if unknown := fields.keys() - set(keys):
        raise RefusalError(gettext("{name} is not a key of {what}.").format(name=repr(min(unknown)[:40]), what=what))
    return {key: value for key, value in fields.items() if value is not None and value != ""}


def _store(project: Project, user: User, record: Json, *, replace: bool) -> Fate:
    serializer = RecordSerializer(data=record | ({"credit": record["reviewer"]} if "reviewer" in record else {}))
    if not serializer.is_valid():
        raise RefusalError(first_problem(serializer.errors))
    data = serializer.validated_data
    row = viewing.find_run(project, data["run"])
    current = row.attributions.filter(is_current=True).first()
    digest, at = str(record.get("snapshot")), as_time(record.get("reviewed_at"))
    seen = viewing.view(row, row.snapshots.filter(pinned=True, digest=digest).first() if digest.isalnum() else None)
    review = recording.prepare_review(seen, user, data | {"is_imported": True, "created_at": at or timezone.now()})
    if current and _agrees(review, current, data):
        return "unchanged"
    if current and not replace:
        raise RefusalError(
            gettext("{key} has a different review ({current}, by {author}). Ask to replace it.").format(
                key=row.key, current=current, author=current.author
            )
        )
    recording.save_review(seen, review, current.pk if current else None)
    return "replaced" if current else "stored"


def _agrees(new: Attribution, current: Attribution, given: Json) -> bool:
    """What the record leaves out is not held against it, where the run or a second look supplied it."""
    unsaid = {name: None for name in ("task_id", "version", "outcome", "needs_second_look") if name not in given}
    return record_of(new) | PROVENANCE | unsaid == record_of(current) | PROVENANCE | unsaid
