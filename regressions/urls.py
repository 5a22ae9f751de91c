from django.urls import path

from regressions.api import cases as cases_api
from regressions.api import results as results_api
from regressions.api import suite as suite_api
from regressions.views import cases, results, suite

pages = [
    path("cases/", cases.cases, name="cases"),
    path("cases/export/", suite.export, name="export"),
    path("cases/import/", suite.import_back, name="import-cases"),
    path("cases/<int:pk>/", cases.case, name="case"),
    path("cases/<int:pk>/try/", cases.try_case, name="try-case"),
    path("cases/<int:pk>/retire/", cases.retire, name="retire-case"),
    path("cases/<int:pk>/move/", cases.move, name="move-case"),
    path("cases/<int:pk>/versions/<int:number>/", cases.version, name="case-version"),
    path("reviews/<int:pk>/draft/", cases.draft, name="draft-case"),
    path("runs/<int:pk>/review-and-draft/", cases.review_and_draft, name="review-and-draft"),
    path("results/", results.results, name="results"),
    path("results/<int:pk>/", results.result_set, name="result-set"),
    path("results/case/", results.case_history, name="case-history"),
    path("results/never-passed/", results.never_passed, name="never-passed"),
    path("results/gate/", results.gate, name="gate"),
    path("results/gate/<int:pk>/", results.gate_decision, name="gate-decision"),
    path("results/drill/", results.drill, name="drill"),
]
api = [
    path("cases/", cases_api.Cases.as_view()),
    path("cases/<path:key>/try/", cases_api.Trial.as_view()),
    path("cases/<path:key>/move/", cases_api.Move.as_view()),
    path("cases/<path:key>/versions/<int:number>/", cases_api.OneVersion.as_view()),
    path("cases/<path:key>/results/", results_api.CaseHistory.as_view()),
    path("cases/<path:key>/", cases_api.OneCase.as_view()),
    path("suite/", suite_api.Suite.as_view()),
    path("results/", results_api.ResultSets.as_view()),
    path("results/never-passed/", results_api.NeverPassed.as_view()),
    path("results/<int:pk>/", results_api.OneResultSet.as_view()),
    path("results/<int:pk>/families/", results_api.Families.as_view()),
    path("gates/", results_api.Gates.as_view()),
    path("gates/checks/", results_api.Checks.as_view()),
    path("gates/<int:pk>/", results_api.OneGate.as_view()),
    path("drill/", results_api.Drill.as_view()),
]
