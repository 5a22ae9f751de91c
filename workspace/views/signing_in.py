"""Signing in, by password or by one-time link."""

import re
import time

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_safe

from workspace import attempts
from workspace.credentials import use_sign_in_link
from workspace.errors import RefusalError, SpentLinkError
from workspace.forms import SignInForm

LINK_COOKIE = "firstfault_link"
LINK_COOKIE_SECONDS = 60
# In the session: when it began with a link from the server's command line.
LINK_USED_AT = "link_used_at"
# What fetches a link to preview it. Feishu, DingTalk and WeChat are left out: their browsers carry the same names.
PREVIEWERS = re.compile(r"bot\b|crawler|spider|preview|externalhit|whatsapp/|slack-imgproxy|embedly|iframely", re.I)


@login_not_required
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return form_page(request, "workspace/sign_in.html", form)
    try:
        with attempts.attempt(*attempts.sign_in_allowances(request, form.cleaned_data["username"])):
            user = authenticate(request, **form.cleaned_data)
            if not isinstance(user, User):
                raise RefusalError(gettext("The name or the password is wrong."))
    except RefusalError as refusal:
        return form_page(request, "workspace/sign_in.html", form, refusal)
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return begin_session(request, user, wanted if is_ours else reverse("home"))


@login_not_required
@never_cache
@require_safe
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Spends nothing: that takes a client that follows the redirect with its cookie, as few previews do."""
    if request.method == "HEAD" or PREVIEWERS.search(request.headers.get("User-Agent", "")):
        return render(request, "workspace/link_preview.html")
    # A browser that loads ahead throws a failed answer away, and asks again when the link is really opened.
    if "prefetch" in request.headers.get("Sec-Purpose", ""):
        return render(request, "workspace/link_preview.html", status=403)
    response = redirect("finish-link")
    response.set_cookie(
        LINK_COOKIE, secret, LINK_COOKIE_SECONDS, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response


@login_not_required
@never_cache
@require_GET
def finish_link(request: HttpRequest) -> HttpResponse:
    if LINK_COOKIE not in request.COOKIES:
        return render(request, "workspace/link_preview.html")
    try:
        response = begin_session(request, use_sign_in_link(request.COOKIES[LINK_COOKIE]), reverse("home"))
        request.session[LINK_USED_AT] = time.time()
    except SpentLinkError:
        response = redirect("home") if request.user.is_authenticated else spent_link_page(request)
    response.delete_cookie(LINK_COOKIE)
    return response


def begin_session(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    login(request, user)
    request.session.clear_expired()
    response = redirect(destination)
    attempts.remember_browser(response, user)
    return response


def spent_link_page(request: HttpRequest) -> HttpResponse:
    return render(request, "workspace/sign_in.html", {"form": SignInForm(), "refusal": SpentLinkError()}, status=403)


def form_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render(request, "workspace/form_refused.html", status=403)


def form_page(
    request: HttpRequest, template: str, form: forms.Form, refusal: RefusalError | None = None, **context: object
) -> HttpResponse:
    response = render(request, template, {"form": form, "refusal": refusal, **context})
    if isinstance(refusal, attempts.TooManyAttemptsError):
        response.status_code, response["Retry-After"] = 429, refusal.seconds
    return response
