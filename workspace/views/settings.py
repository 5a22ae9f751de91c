"""A project's members, API tokens and audit log."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext

from workspace import credentials, invitations, members, passwords
from workspace.access import ProjectRequest, project_page
from workspace.forms import InvitationForm, TokenForm, valid_data
from workspace.models import ApiToken
from workspace.paging import page_of
from workspace.permissions import DEFAULT_SCOPES, Permission, Role
from workspace.projects import members_who_may, permissions_in

admin_page = project_page(get=Permission.ADMIN, post=Permission.ADMIN)
admin_action = project_page(get=None, post=Permission.ADMIN)


@project_page()
def first_tab(request: ProjectRequest) -> HttpResponse:
    return redirect(_first_tab(request), request.project.slug)


@admin_page
def member_list(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if request.method == "POST":
        path = invitations.invite(project, request.user, **valid_data(InvitationForm(request.POST)))
        return _show_once(request, "invitation", credentials.full_address(request, path))
    context = {
        "members": members.members_of(project).filter(user__is_superuser=False),
        "owners": members_who_may(project, Permission.ADMIN).filter(is_superuser=True),
        "invitations": invitations.open_invitations(project),
        "roles": Role.choices,
        "form": InvitationForm(),
    }
    return render(request, "workspace/members.html", context)


@admin_action
def change_role(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.memberships, pk=pk)
    members.change_role(member, request.POST.get("role", ""), request.user)
    messages.success(
        request, gettext("{user} now has the {role} role.").format(user=member.user, role=gettext(member.role))
    )
    return redirect(_first_tab(request), request.project.slug)


@admin_page
def remove_member(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.memberships, pk=pk)
    if request.method != "POST":
        tokens = credentials.live_tokens(request.project).filter(user=member.user)
        return render(request, "workspace/remove_member.html", {"member": member, "tokens": tokens})
    members.remove(member, request.user)
    messages.success(
        request, gettext("Removed {user} from {project}.").format(user=member.user, project=request.project)
    )
    return redirect("home") if member.user == request.user else redirect("members", request.project.slug)


@admin_action
def reset_link(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.memberships, pk=pk)
    path = passwords.create_reset_path(member, request.user, by_owner=request.user.is_superuser)
    return _show_once(request, "reset", credentials.full_address(request, path), member=member)


@admin_action
def withdraw_invitation(request: ProjectRequest, pk: int) -> HttpResponse:
    invitations.withdraw(get_object_or_404(request.project.invitations, pk=pk), request.user)
    messages.success(request, gettext("The invitation no longer works."))
    return redirect("members", request.project.slug)


@project_page(post=Permission.READ)
def tokens(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        secret = credentials.create_token(request.project, request.user, **valid_data(TokenForm(request.POST)))
        return _show_once(request, "token", secret, api=credentials.full_address(request, "/api/"))
    scopes = [(scope, scope in DEFAULT_SCOPES) for scope in Permission if scope in request.may]
    return render(request, "workspace/tokens.html", {"page": page_of(_tokens(request), request), "scopes": scopes})


@project_page(get=None, post=Permission.READ)
def revoke_token(request: ProjectRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(_tokens(request), pk=pk)
    credentials.revoke_token(token, request.user)
    messages.success(request, gettext("Revoked {token}.").format(token=token))
    return redirect("tokens", request.project.slug)


@project_page(get=Permission.ADMIN)
def audit_log(request: ProjectRequest) -> HttpResponse:
    return render(request, "workspace/audit.html", {"page": page_of(request.project.audit_entries.all(), request)})


def _first_tab(request: ProjectRequest) -> str:
    """By the role as it is now, which the request may just have changed."""
    return "members" if Permission.ADMIN in permissions_in(request.project, request.user) else "tokens"


def _tokens(request: ProjectRequest) -> QuerySet[ApiToken]:
    live = credentials.live_tokens(request.project)
    return live if Permission.ADMIN in request.may else live.filter(user=request.user)


def _show_once(request: ProjectRequest, kind: str, secret: str, **context: object) -> HttpResponse:
    """In the answer itself: after a redirect, the secret would have had to wait in a cookie or the database."""
    response = render(request, "workspace/secret.html", {"kind": kind, "secret": secret, **context})
    add_never_cache_headers(response)
    return response
