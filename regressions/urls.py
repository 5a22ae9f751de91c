from django.urls import path

from regressions.api import cases as cases_api
from regressions.views import cases, export

pages = [
    path("cases/", cases.cases, name="cases"),
    path("cases/export/", export.export, name="export"),
    path("cases/<int:pk>/", cases.case, name="case"),
    path("cases/<int:pk>/try/", cases.try_case, name="try-case"),
    path("cases/<int:pk>/retire/", cases.retire, name="retire-case"),
    path("reviews/<int:pk>/draft/", cases.draft, name="draft-case"),
    path("runs/<int:pk>/review-and-draft/", cases.review_and_draft, name="review-and-draft"),
]
api = [
    path("cases/", cases_api.Cases.as_view()),
    path("cases/<path:key>/try/", cases_api.Trial.as_view()),
    path("cases/<path:key>/", cases_api.OneCase.as_view()),
    path("suite/", cases_api.Suite.as_view()),
]
