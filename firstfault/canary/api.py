"""Watches and their webhook in the API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from attribution.api.runs import RunSerializer
from firstfault.canary import watches, webhooks
from firstfault.canary.evaluating import catch_up, evaluate
from firstfault.canary.sides import runs_of
from firstfault.canary.watches import DECISIONS, RollbackSerializer, WatchSerializer
from firstfault.models import DecisionChange, Watch
from firstfault.overview.listing import for_listing
from workspace.api.base import ProjectApi
from workspace.api.paging import NumberedPages
from workspace.permissions import Permission

CATCH_UP_SECONDS = 2


class ChangeSerializer(serializers.ModelSerializer[DecisionChange]):
    previous = serializers.CharField(help_text=DECISIONS)
    decision = serializers.CharField(help_text=DECISIONS)

    class Meta:
        model = DecisionChange
        fields = ["id", "at", "previous", "decision", "delivery", "attempts", "last_answer"]


class WebhookSerializer(serializers.Serializer[Any]):
    url = serializers.CharField(help_text="Empty when none is set.")


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="Shown only this once.")


class WatchApi(ProjectApi):
    scopes = (Permission.READ, Permission.CI)
    queryset = Watch.objects.select_related("project")
    serializer_class = WatchSerializer


class Watches(WatchApi, ListAPIView[Watch]):
    """Each as it was last evaluated."""

    filterset_fields = ["version", "decision"]

    @extend_schema(responses={201: WatchSerializer})
    def post(self, request: Request) -> Response:
        return Response(WatchSerializer(watches.start(self.project, self.user, self.valid_data())).data, status=201)


class OneWatch(WatchApi):
    def get(self, request: Request, pk: int) -> Response:
        """Evaluates the watch now."""
        watch = self.get_object()
        catch_up(watch.project, CATCH_UP_SECONDS)
        evaluate(watch)
        return Response(WatchSerializer(watch).data)

    @extend_schema(request=RollbackSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        watch = self.get_object()
        watches.set_rollback(watch, self.user, self.valid_data(RollbackSerializer))
        return Response(WatchSerializer(watch).data)


class Closing(WatchApi):
    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        watch = self.get_object()
        watches.close(watch, self.user)
        return Response(WatchSerializer(watch).data)


class Changes(WatchApi):
    filter_backends = []

    @extend_schema(responses=ChangeSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        page = self.paginate_queryset(self.get_object().changes.all())
        return self.get_paginated_response(ChangeSerializer(page, many=True).data)


class RunsOfWatch(WatchApi):
    filter_backends = []
    pagination_class = NumberedPages

    @extend_schema(operation_id="api_watches_runs_list", responses=RunSerializer(many=True))
    def get(self, request: Request, pk: int, side: str, subset: str) -> Response:
        """The runs behind one of the evaluation's counts, such as `canary/failed`."""
        page = self.paginate_queryset(for_listing(runs_of(self.get_object(), side, subset)))
        return self.get_paginated_response(RunSerializer([counted.run for counted in page or ()], many=True).data)


class ProjectWebhook(ProjectApi):
    scopes = (Permission.ADMIN, Permission.ADMIN)
    serializer_class = WebhookSerializer

    def get(self, request: Request) -> Response:
        webhook = webhooks.webhook_of(self.project)
        return Response({"url": webhook.url if webhook else ""})

    @extend_schema(responses=NewWebhookSerializer)
    def put(self, request: Request) -> Response:
        webhook = webhooks.set_webhook(self.project, self.user, self.valid_data()["url"])
        return Response(NewWebhookSerializer(webhook).data)

    def delete(self, request: Request) -> Response:
        webhooks.remove_webhook(self.project, self.user)
        return Response(status=204)
