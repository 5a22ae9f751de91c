"""Starting, changing and closing watches, and how one is described."""

from copy import deepcopy
from datetime import UTC, date, datetime
from typing import Any, cast

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext
from rest_framework import serializers

from firstfault.canary.evaluating import Evaluation, evaluate
from firstfault.canary.warnings import warnings
from firstfault.models import Watch
from ingest.storage.facts import short
from workspace import audit
from workspace.errors import ConflictError, RefusalError
from workspace.models import Project

DECISIONS = f"One of: {', '.join(Watch.Decision.values)}."
MAX_OPEN_WATCHES = 20
MAX_HOURS = 90 * 24
MAX_FAMILIES = 100
EARLIEST_START, LATEST_START = datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


def between(low: float, high: float, **options: Any) -> serializers.FloatField:
    def check(value: float) -> None:
        # Written so that NaN fails it too.
        if not low < value <= high:
            raise serializers.ValidationError(
                gettext("It must be above {low:g} and at most {high:g}.").format(low=low, high=high)
            )

    return serializers.FloatField(validators=[check], **options)


class RollbackSerializer(serializers.ModelSerializer[Watch]):
    class Meta:
        model = Watch
        fields = ["rollback_target", "rehearsed_on"]

    def validate_rehearsed_on(self, day: date | None) -> date | None:
        if day and (day - timezone.localdate()).days > 1:
            raise serializers.ValidationError(gettext("A rehearsal cannot be in the future."))
        return day


class WatchSerializer(RollbackSerializer):
    share = between(0, 99.99, required=False, allow_null=True, help_text="Percent of the traffic that it gets.")
    families = serializers.ListField(
        child=serializers.CharField(max_length=255), max_length=MAX_FAMILIES, required=False
    )
    starts_at = serializers.DateTimeField(required=False, help_text="By default, now.")
    hours = between(0, MAX_HOURS, help_text="The watch time.")
    threshold = between(0, 100, required=False, help_text="Percentage points by which the failure rate may rise.")
    decision = serializers.CharField(read_only=True, help_text=DECISIONS)
    ends_at = serializers.DateTimeField(read_only=True)
    evaluation = serializers.SerializerMethodField()
    warnings = serializers.SerializerMethodField()
    url = serializers.CharField(source="get_absolute_url", read_only=True, help_text="The path of the watch's page.")

    class Meta(RollbackSerializer.Meta):
        read_only_fields = ["evaluated_at", "closed_at"]
        fields = [
            *("id", "url", "version", "baseline", "share", "families", "starts_at", "hours", "ends_at", "threshold"),
            *RollbackSerializer.Meta.fields,
            *read_only_fields,
            *("decision", "warnings", "evaluation"),
        ]

    def get_evaluation(self, watch: Watch) -> Evaluation:
        evaluation: Evaluation = deepcopy(watch.evaluation)
        for trigger in evaluation.get("triggers", ()):
            cast(dict[str, Any], trigger).pop("translations", None)
        return evaluation

    def get_warnings(self, watch: Watch) -> list[str]:
        return warnings(watch)

    def validate_starts_at(self, moment: datetime) -> datetime:
        if not EARLIEST_START <= moment < LATEST_START:
            raise serializers.ValidationError(
                gettext("Its year must be from {first} to {last}.").format(
                    first=EARLIEST_START.year, last=LATEST_START.year - 1
                )
            )
        return moment


def start(project: Project, user: User | None, fields: dict[str, Any]) -> Watch:
    """`fields` have passed `WatchSerializer`."""
    watch = Watch(project=project, **{"starts_at": timezone.now(), **fields})
    # As runs' own labels are stored.
    watch.version, watch.baseline = short(watch.version), short(watch.baseline)
    watch.families = sorted({short(family) for family in watch.families})
    if watch.version == watch.baseline:
        raise RefusalError(gettext("The baseline must be another version than the canary."))
    if watch.share is None and not watch.families:
        raise RefusalError(gettext("Say what the canary gets: a share of the traffic, or some families."))
    with project.locked():
        versions = list(project.watches.filter(closed_at=None).values_list("version", flat=True))
        if watch.version in versions:
            raise ConflictError(
                gettext("{version} is being watched already. Close that watch first.").format(version=watch.version)
            )
        if len(versions) >= MAX_OPEN_WATCHES:
            raise RefusalError(
                gettext("A project can have {max_open_watches} open watches. Close one first.").format(
                    max_open_watches=MAX_OPEN_WATCHES
                )
            )
        watch.save()
        audit.record(project, user, "canary.start", str(watch))
    evaluate(watch)
    return watch


def set_rollback(watch: Watch, user: User | None, fields: dict[str, Any]) -> None:
    """`fields` have passed `RollbackSerializer`."""
    with watch.project.locked():
        Watch.objects.filter(pk=watch.pk).update(**fields)
        audit.record(watch.project, user, "canary.rollback-plan", str(watch))
    watch.refresh_from_db()


def close(watch: Watch, user: User | None) -> None:
    with watch.project.locked():
        if Watch.objects.filter(pk=watch.pk, closed_at=None).update(closed_at=timezone.now()):
            audit.record(watch.project, user, "canary.close", str(watch))
    watch.refresh_from_db()


def open_watch(project: Project, version: str) -> Watch:
    if watch := project.watches.filter(version=short(version), closed_at=None).first():
        return watch
    raise RefusalError(
        gettext("The project {slug} has no open watch of {version}.").format(slug=project.slug, version=version)
    )
