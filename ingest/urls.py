from django.urls import path

from ingest import api as endpoints
from ingest.views import imports, privacy

pages = [
    path("imports/", imports.imports, name="imports"),
    path("imports/<int:pk>/", imports.one_import, name="import"),
    path("settings/privacy/", privacy.privacy_settings, name="privacy"),
    path("settings/privacy/preview/", privacy.redaction_preview, name="redaction-preview"),
]
api = [
    path("imports/<int:pk>/", endpoints.ImportDetail.as_view()),
    path("privacy/", endpoints.Privacy.as_view()),
    path("privacy/preview/", endpoints.RedactionPreview.as_view()),
]
