"""Joining a project, setting a password, and making a project."""

import time
from typing import cast

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from workspace import invitations, passwords
from workspace.access import LAST_PROJECT
from workspace.attempts import Allowance, attempt
from workspace.errors import RefusalError, SpentLinkError
from workspace.forms import ChangePasswordForm, NewAccountForm, NewPasswordForm, ProjectForm
from workspace.projects import create_project
from workspace.views.signing_in import LINK_USED_AT, begin_session, form_page, spent_link_page

# For this long after a sign-in link, a forgotten password can be replaced.
LINK_PROOF_SECONDS = 3600


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    form, refusal = NewAccountForm(_posted(request), User()), None
    try:
        invitation = invitations.find_invitation(secret)
        if request.method == "POST" and (request.user.is_authenticated or form.is_valid()):
            # A refused name shows that an account exists, so a project gets few of those.
            with attempt(Allowance(f"joining {invitation.project_id}")):
                user = request.user if isinstance(request.user, User) else _with_password(form)
                invitations.accept(invitation, user)
            response = begin_session(request, user, reverse("home"))
            request.session[LAST_PROJECT] = invitation.project.slug
            return response
    except SpentLinkError:
        return spent_link_page(request)
    except RefusalError as error:
        refusal = error
    return form_page(request, "workspace/join.html", form, refusal, invitation=invitation)


@login_not_required
@never_cache
def reset_password(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        form = NewPasswordForm(_posted(request), passwords.find_reset_link(secret).membership.user)
        if not form.is_valid():
            return form_page(request, "workspace/reset_password.html", form)
        return begin_session(request, passwords.reset_password(secret, form.cleaned_data["password"]), reverse("home"))
    except SpentLinkError:
        return spent_link_page(request)


def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    came_by_link = time.time() - request.session.get(LINK_USED_AT, 0) < LINK_PROOF_SECONDS
    needs_current = user.has_usable_password() and not came_by_link
    form = (ChangePasswordForm if needs_current else NewPasswordForm)(_posted(request), user)
    if not form.is_valid():
        return form_page(request, "workspace/account.html", form)
    try:
        with attempt(Allowance(f"account {user.pk}")):
            if needs_current and not user.check_password(form.cleaned_data["current"]):
                raise RefusalError(gettext("The current password is wrong."))
    except RefusalError as refusal:
        return form_page(request, "workspace/account.html", form, refusal)
    passwords.set_password(user, form.cleaned_data["password"])
    update_session_auth_hash(request, user)
    request.session.pop(LINK_USED_AT, None)
    messages.success(request, gettext("Your password is set, and every other browser is signed out."))
    return redirect("account")


def new_project(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not user.is_superuser:
        raise PermissionDenied
    form = ProjectForm(_posted(request))
    if not form.is_valid():
        return form_page(request, "workspace/new_project.html", form)
    try:
        project = create_project(user, **form.cleaned_data)
    except RefusalError as refusal:
        return form_page(request, "workspace/new_project.html", form, refusal)
    return redirect("members", project.slug)


def _posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _with_password(form: NewAccountForm) -> User:
    form.user.set_password(form.cleaned_data["password"])
    return form.user
