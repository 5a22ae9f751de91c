from django.urls import path

from firstfault.overview import api as endpoints
from firstfault.overview import views

pages = [
    path("overview/", views.overview, name="overview"),
    path("overview/runs/", views.runs, name="overview-runs"),
]
api = [
    path("overview/", endpoints.Overview.as_view()),
    path("overview/runs/", endpoints.RunsBehindFigure.as_view()),
]
