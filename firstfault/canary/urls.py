from django.urls import path, re_path

from firstfault.canary import api as endpoints
from firstfault.canary import views
from firstfault.canary.sides import SIDES, SUBSETS

COUNT = rf"(?P<pk>[0-9]+)/(?P<side>{'|'.join(SIDES)})/(?P<subset>{'|'.join(SUBSETS)})/$"

pages = [
    path("canary/", views.canary, name="canary"),
    path("canary/webhook/", views.webhook, name="canary-webhook"),
    path("canary/<int:pk>/", views.watch, name="watch"),
    path("canary/<int:pk>/close/", views.close, name="close-watch"),
    re_path(f"^canary/{COUNT}", views.runs, name="watch-runs"),
]
api = [
    path("watches/", endpoints.Watches.as_view()),
    path("watches/<int:pk>/", endpoints.OneWatch.as_view()),
    path("watches/<int:pk>/close/", endpoints.Closing.as_view()),
    path("watches/<int:pk>/changes/", endpoints.Changes.as_view()),
    re_path(f"^watches/{COUNT}", endpoints.RunsOfWatch.as_view()),
    path("canary-webhook/", endpoints.ProjectWebhook.as_view()),
]
