"""The stored patterns, loaded for grouping."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from attribution.clusters.grouping import Catalogue, Group, Placement, Shape
from workspace.models import Project

SYMPTOMS_AT_ONCE = 500


class Catalogues:
    """Each symptom's patterns are read once, when a run first has that symptom."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[str, Catalogue] = {}
        self._groups: dict[int, Group] = {}

    def place(self, signatures: Iterable[tuple[str, str]]) -> dict[str, Placement]:
        """By symptom, for pairs of symptom and wording. Nothing is saved."""
        wordings: dict[str, Counter[str]] = defaultdict(Counter)
        for symptom, wording in signatures:
            wordings[symptom][wording] += 1
        missing = [symptom for symptom in wordings if symptom not in self._loaded]
        for start in range(0, len(missing), SYMPTOMS_AT_ONCE):
            self._load(missing[start : start + SYMPTOMS_AT_ONCE])
        return {symptom: self._loaded[symptom].place(runs) for symptom, runs in wordings.items()}

    def _load(self, symptoms: list[str]) -> None:
        shapes: dict[str, list[Shape]] = {symptom: [] for symptom in symptoms}
        stored = self._project.patterns.filter(symptom__in=symptoms).order_by("pk")
        for pk, symptom, wording, size, cluster_id, is_curated in stored.values_list(
            "pk", "symptom", "wording", "size", "cluster", "cluster__is_curated"
        ):
            group = self._groups.setdefault(cluster_id, Group(cluster_id, is_curated))
            shapes[symptom].append(Shape(wording, size, group, pk))
        self._loaded |= {symptom: Catalogue(known) for symptom, known in shapes.items()}
