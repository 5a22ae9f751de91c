from django.urls import path

from firstfault.canary import api as endpoints
from firstfault.canary import views

pages = [
    path("canary/", views.canary, name="canary"),
    path("canary/webhook/", views.webhook, name="canary-webhook"),
    path("canary/<int:pk>/", views.watch, name="watch"),
    path("canary/<int:pk>/close/", views.close, name="close-watch"),
    path("canary/<int:pk>/<slug:side>/<slug:subset>/", views.runs, name="watch-runs"),
]
api = [
    path("watches/", endpoints.Watches.as_view()),
    path("watches/<int:pk>/", endpoints.OneWatch.as_view()),
    path("watches/<int:pk>/close/", endpoints.Closing.as_view()),
    path("watches/<int:pk>/changes/", endpoints.Changes.as_view()),
    path("canary-webhook/", endpoints.ProjectWebhook.as_view()),
]
