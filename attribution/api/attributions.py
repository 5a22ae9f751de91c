"""Reviews in the API."""

from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.api.candidates import REVIEWING
from attribution.models import Attribution
from attribution.review import recording, viewing
from attribution.review.serializers import AttributionSerializer
from attribution.review.tallies import AttributionFilter
from workspace.api.base import ProjectApi


class AttributionApi(ProjectApi):
    scopes = REVIEWING
    queryset = Attribution.objects.select_related("run", "reviewer", "snapshot").defer("snapshot__data")
    serializer_class = AttributionSerializer


class Attributions(AttributionApi, ListAPIView[Attribution]):
    """Every review, replaced ones too: filter with `is_current`."""

    filterset_class = AttributionFilter

    @extend_schema(responses={201: AttributionSerializer})
    def post(self, request: Request) -> Response:
        data = self.valid_data()
        review = recording.record_review(viewing.view(viewing.find_run(self.project, data["run"])), self.user, data)
        return Response(self.get_serializer(review).data, status=201)


class OneAttribution(AttributionApi, RetrieveAPIView[Attribution]):
    pass


class Undoing(AttributionApi):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        recording.undo(self.get_object(), self.user)
        return Response(status=204)
