from django.urls import path

from attribution.clusters import api as endpoints
from attribution.clusters import views

pages = [
    path("clusters/", views.clusters, name="clusters"),
    path("clusters/merge/", views.merge, name="merge-clusters"),
    path("clusters/job/", views.job, name="nightly-job"),
    path("clusters/<int:pk>/", views.cluster, name="cluster"),
    path("clusters/<int:pk>/change/", views.change, name="change-cluster"),
    path("clusters/<int:pk>/split/", views.split, name="split-cluster"),
]
api = [
    path("clusters/", endpoints.Clusters.as_view()),
    path("clusters/membership/", endpoints.Membership.as_view()),
    path("clusters/<int:pk>/", endpoints.OneCluster.as_view()),
    path("clusters/<int:id>/runs/", endpoints.Members.as_view()),
    path("clusters/<int:pk>/merge/", endpoints.Merging.as_view()),
    path("clusters/<int:pk>/split/", endpoints.Splitting.as_view()),
    path("nightly-runs/", endpoints.NightlyRuns.as_view()),
]
