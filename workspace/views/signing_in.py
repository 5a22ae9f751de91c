"""Signing in by one-time link."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from workspace.credentials import use_sign_in_link


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    return render(request, "workspace/sign_in.html")


@login_not_required
@never_cache
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := use_sign_in_link(secret):
        login(request, user)
    elif not request.user.is_authenticated:
        return render(request, "workspace/sign_in.html", {"link_is_spent": True}, status=403)
    return redirect("home")
