from django.urls import path

from firstfault.operations import views

site = [
    path("readyz", views.readiness),
    path("metrics", views.metrics),
]
