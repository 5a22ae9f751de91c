from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from attribution import urls as attribution
from attribution.clusters import urls as clusters
from firstfault import api as endpoints
from firstfault.canary import urls as canary
from firstfault.operations import urls as operations
from firstfault.overview import urls as overview
from firstfault.receiving import api as receivers
from firstfault.receiving import otlp, upload
from firstfault.views import deletion, site
from ingest import urls as ingest
from regressions import urls as regressions
from workspace import urls as workspace

pages = [
    path("imports/upload/", upload.upload, name="upload"),
    path("runs/<int:pk>/delete/", deletion.delete, name="delete-run"),
    *workspace.pages,
    *ingest.pages,
    *attribution.pages,
    *clusters.pages,
    *regressions.pages,
    *overview.pages,
    *canary.pages,
]
api = [
    path("", endpoints.Root.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("status/", endpoints.Status.as_view()),
    path("imports/", receivers.Imports.as_view()),
    path("signals/", receivers.Signals.as_view()),
    *workspace.api,
    *ingest.api,
    *attribution.api,
    *clusters.api,
    *regressions.api,
    *overview.api,
    *canary.api,
    path("runs/<path:key>/", endpoints.OneRun.as_view()),
]
urlpatterns = [
    path("v1/traces", otlp.Traces.as_view()),
    path("", site.home, name="home"),
    path("healthz", site.health),
    path("api/", include(api)),
    path("p/<slug:project>/", include(pages)),
    *workspace.site,
    *operations.site,
]
