"""Members, invitations, tokens and the audit log in the API."""

from typing import Any, cast

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import DestroyAPIView, ListAPIView, RetrieveDestroyAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from workspace import credentials, invitations, members, passwords
from workspace.api.base import ProjectApi
from workspace.errors import RefusalError
from workspace.models import ApiToken, AuditEntry, Invitation, Membership
from workspace.permissions import DEFAULT_SCOPES, Permission


class ProjectMemberSerializer(serializers.ModelSerializer[Membership]):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "username", "role"]


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    created_by = serializers.CharField(read_only=True)

    class Meta:
        model = Invitation
        fields = ["id", "role", "note", "created_by", "expires_at"]
        read_only_fields = ["expires_at"]


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    user = serializers.CharField(read_only=True)
    scopes = serializers.ListField(child=serializers.ChoiceField(Permission.choices), default=list(DEFAULT_SCOPES))

    class Meta:
        model = ApiToken
        fields = ["id", "name", "scopes", "user", "hint", "created_at"]
        read_only_fields = ["hint"]


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        exclude = ["project"]


class OneTimeLinkSerializer(serializers.Serializer[Any]):
    link = serializers.CharField(help_text="Shown only this once.")


class NewTokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(help_text="Shown only this once.")


class AdminApi(ProjectApi):
    scopes = (Permission.ADMIN, Permission.ADMIN)

    def link_to(self, path: str) -> Response:
        return Response({"link": credentials.full_address(self.request, path)}, status=201)


class MemberApi(AdminApi):
    queryset = Membership.objects.select_related("user")
    serializer_class = ProjectMemberSerializer


class Members(MemberApi, ListAPIView[Membership]):
    """The project's members. People become members by invitation."""


class OneMember(MemberApi, RetrieveDestroyAPIView[Membership]):
    def put(self, request: Request, pk: int) -> Response:
        member = self.get_object()
        members.change_role(member, self.valid_data()["role"], self.user)
        return Response(ProjectMemberSerializer(member).data)

    def perform_destroy(self, instance: Membership) -> None:
        members.remove(instance, self.user)


class MemberResetLink(MemberApi):
    @extend_schema(request=None, responses={201: OneTimeLinkSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """A link with which the member sets a new password. Refused if the account opens more than this project."""
        return self.link_to(passwords.create_reset_path(self.get_object(), self.user))


class InvitationApi(AdminApi):
    queryset = Invitation.objects.select_related("created_by")
    serializer_class = InvitationSerializer


class Invitations(InvitationApi, ListAPIView[Invitation]):
    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(expires_at__gt=timezone.now())

    @extend_schema(responses={201: OneTimeLinkSerializer})
    def post(self, request: Request) -> Response:
        return self.link_to(invitations.invite(self.project, self.user, **self.valid_data()))


class OneInvitation(InvitationApi, DestroyAPIView[Invitation]):
    def perform_destroy(self, instance: Invitation) -> None:
        invitations.withdraw(instance, self.user)


class TokenApi(AdminApi):
    queryset = ApiToken.objects.filter(revoked_at=None).select_related("user")
    serializer_class = TokenSerializer


class Tokens(TokenApi, ListAPIView[ApiToken]):
    @extend_schema(responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        """A token for the same member, with no scope that the calling token lacks."""
        data, held = self.valid_data(), cast(ApiToken, request.auth).scopes
        if not set(data["scopes"]).issubset(held):
            raise RefusalError(f"A token can pass on only its own scopes: {', '.join(held)}.")
        return Response({"token": credentials.create_token(self.project, self.user, **data)}, status=201)


class OneToken(TokenApi, DestroyAPIView[ApiToken]):
    def perform_destroy(self, instance: ApiToken) -> None:
        credentials.revoke_token(instance, self.user)


class AuditLog(AdminApi, ListAPIView[AuditEntry]):
    queryset = AuditEntry.objects.all()
    serializer_class = AuditEntrySerializer
    filterset_fields = ["actor", "action"]
