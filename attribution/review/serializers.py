"""An attribution as data. The page, the API and imported records all pass this one check."""

import math
from typing import Any

from django.utils.translation import gettext
from rest_framework import serializers

from attribution.models import Attribution
from attribution.models.reviews import CATEGORY_CHOICES
from attribution.pools.filters import OUTCOME_CHOICES

MAX_TEXT = 4000
MAX_STEP = 10**7
ENTRY_KEYS = {"secondary_causes": ("step", "category", "note"), "consequences": ("step", "kind", "note")}


def text(limit: int = MAX_TEXT) -> serializers.CharField:
    # Trimming would alter evidence.
    return serializers.CharField(max_length=limit, required=False, allow_blank=True, trim_whitespace=False)


def step_number(*, required: bool = False) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_STEP, required=required, allow_null=not required)


class SecondaryCauseSerializer(serializers.Serializer[Any]):
    step = step_number(required=True)
    category = serializers.ChoiceField(CATEGORY_CHOICES)
    note = text()


class ConsequenceSerializer(serializers.Serializer[Any]):
    step = step_number(required=True)
    kind = text(100)
    note = text()


class AttributionSerializer(serializers.ModelSerializer[Attribution]):
    KEPT_WITHOUT_A_STEP: tuple[str, ...] = ("run", "verdict", "note", "based_on")

    run = serializers.CharField(max_length=300, trim_whitespace=False, help_text="The run's id.")
    reviewer = serializers.CharField(source="author", read_only=True)
    snapshot = serializers.SlugRelatedField[Any](slug_field="digest", read_only=True, allow_null=True)
    outcome = serializers.ChoiceField(OUTCOME_CHOICES, required=False)
    step = step_number()
    evidence = text()
    evidence_step = step_number()
    confidence = serializers.FloatField(min_value=0, max_value=1, required=False, allow_null=True)
    secondary_causes = serializers.ListField(child=SecondaryCauseSerializer(), required=False, max_length=50)
    consequences = serializers.ListField(child=ConsequenceSerializer(), required=False, max_length=50)
    note = text()
    based_on = serializers.IntegerField(
        write_only=True, required=False, allow_null=True, help_text="The id of the review that this one replaces."
    )

    class Meta:
        model = Attribution
        fields = [
            *("id", "run", "task_id", "version", "outcome", "verdict", "step", "category", "action", "evidence"),
            *("evidence_step", "confidence", "secondary_causes", "consequences", "recoverable", "layer", "note"),
            *("snapshot", "reviewer", "created_at", "is_current", "is_imported", "needs_second_look", "based_on"),
        ]
        read_only_fields = ["is_current", "is_imported", "needs_second_look"]
        validators: list[Any] = []

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("verdict", Attribution.Verdict.ATTRIBUTED) != Attribution.Verdict.ATTRIBUTED:
            return {name: value for name, value in attrs.items() if name in self.KEPT_WITHOUT_A_STEP}
        step = attrs.get("step")
        if step is None:
            raise serializers.ValidationError({"step": gettext("Pick the step that holds the first error.")})
        if not attrs.get("category"):
            raise serializers.ValidationError({"category": gettext("Pick one of the nine categories.")})
        if math.isnan(attrs.get("confidence") or 0):
            raise serializers.ValidationError({"confidence": gettext("A number from 0 to 1 is required.")})
        if any(entry["step"] < step for entry in attrs.get("consequences", [])):
            raise serializers.ValidationError(
                {"consequences": gettext("A consequence cannot come before the first error.")}
            )
        return attrs


def first_problem(errors: Any, path: str = "") -> str:
    """One of a serializer's nested errors, as a sentence."""
    if isinstance(errors, dict):
        name, inner = next((name, inner) for name, inner in errors.items() if inner)
        word = str(name + 1) if isinstance(name, int) else name.replace("non_field_errors", "").replace("_", " ")
        return first_problem(inner, f"{path} {word}".strip())
    if isinstance(errors, list):
        return first_problem(next(filter(None, errors)), path)
    return f"{path.capitalize()}: {errors}" if path else str(errors)
