"""The filters that the list of clusters and the API share."""

import django_filters
from django.db.models import Q, QuerySet

from attribution.models.clusters import Cluster
from attribution.models.reviews import CATEGORY_CHOICES


class ClusterFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = django_filters.CharFilter(method="search", label="Words in the title")
    state = django_filters.ChoiceFilter(choices=Cluster.State.choices, method="by_annotation")
    trend = django_filters.ChoiceFilter(choices=Cluster.Trend.choices, method="by_annotation")
    category = django_filters.ChoiceFilter(choices=CATEGORY_CHOICES)

    def search(self, rows: QuerySet[Cluster], name: str, words: str) -> QuerySet[Cluster]:
        return rows.filter(*(Q(title__icontains=word) | Q(name__icontains=word) for word in words.split()[:10]))

    def by_annotation(self, rows: QuerySet[Cluster], name: str, value: str) -> QuerySet[Cluster]:
        return rows.filter(**{name: value})
