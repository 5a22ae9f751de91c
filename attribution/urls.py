from django.urls import path

from attribution.api import attributions, candidates
from attribution.api import reviews as reviews_api
from attribution.api import rules as rules_api
from attribution.api import runs as runs_api
from attribution.views import queue, reviewing, reviews, rules, runs

pages = [
    path("queue/", queue.queue, name="queue"),
    path("queue/next/", queue.next_run, name="next-run"),
    path("queue/bulk/", queue.bulk, name="bulk"),
    path("pools/", queue.save_pool, name="save-pool"),
    path("pools/<int:pk>/remove/", queue.remove_pool, name="remove-pool"),
    path("runs/", runs.runs, name="runs"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/steps/", runs.steps, name="steps"),
    path("runs/<int:pk>/steps/<int:step>/images/<int:index>/", runs.image, name="image"),
    path("runs/<int:pk>/review/", reviewing.review, name="review"),
    path("runs/<int:pk>/lease/", reviewing.lease, name="lease"),
    path("runs/<int:pk>/prepare-next/", queue.prepare_next, name="prepare-next"),
    path("reviews/", reviews.reviews, name="reviews"),
    path("reviews/export/", reviews.export, name="export-reviews"),
    path("reviews/model/", reviews.switch_model, name="switch-model"),
    path("reviews/<int:pk>/undo/", reviewing.undo, name="undo"),
    path("rules/", rules.rules, name="rules"),
    path("rules/mute/", rules.mute, name="mute"),
]
api = [
    path("runs/", runs_api.Runs.as_view()),
    path("candidates/", candidates.Candidates.as_view()),
    path("candidates/next/", candidates.NextCandidate.as_view()),
    path("candidates/lease/", candidates.Lease.as_view()),
    path("candidates/dismiss/", candidates.Dismissal.as_view()),
    path("candidates/assign/", candidates.Assignment.as_view()),
    path("pools/", candidates.Pools.as_view()),
    path("pools/<int:pk>/", candidates.OnePool.as_view()),
    path("attributions/", attributions.Attributions.as_view()),
    path("attributions/export/", reviews_api.Export.as_view()),
    path("attributions/import/", reviews_api.Import.as_view()),
    path("attributions/figures/", reviews_api.Figures.as_view()),
    path("attributions/<int:pk>/", attributions.OneAttribution.as_view()),
    path("attributions/<int:pk>/undo/", attributions.Undoing.as_view()),
    path("model/", reviews_api.ModelSwitch.as_view()),
    path("rules/", rules_api.Rules.as_view()),
    path("rules/settings/", rules_api.RuleSettings.as_view()),
]
