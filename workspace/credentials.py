"""API tokens and one-time sign-in links. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from workspace import audit
from workspace.errors import RefusalError
from workspace.models import ApiToken, Project, SignInLink
from workspace.projects import permissions_in

TOKEN_PREFIX = "fft_"
LINK_LIFETIME = timedelta(hours=24)


def create_token(project: Project, user: User, name: str, scopes: Iterable[str]) -> str:
    wanted, allowed = sorted(set(scopes)), permissions_in(project, user)
    if not wanted or not allowed.issuperset(wanted):
        raise RefusalError(f"choose scopes from: {', '.join(sorted(allowed))}")
    secret = TOKEN_PREFIX + secrets.token_hex(24)
    ApiToken.objects.create(
        project=project, user=user, name=name, digest=_digest(secret), hint=secret[-4:], scopes=wanted
    )
    audit.record(project, user, "token.create", f"{name} ({', '.join(wanted)})")
    return secret


def find_token(secret: str) -> ApiToken | None:
    live = ApiToken.objects.select_related("project", "user")
    try:
        return live.get(digest=_digest(secret), revoked_at=None, user__is_active=True)
    except ApiToken.DoesNotExist:
        return None


def revoke_token(token: ApiToken, user: User | None) -> None:
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(token.project, user, "token.revoke", token.name)


def create_sign_in_path(user: User) -> str:
    """A new link ends the user's earlier ones, which may be sitting in a log."""
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(user=user, digest=_digest(secret), expires_at=timezone.now() + LINK_LIFETIME)
    return reverse("use-link", args=[secret])


def use_sign_in_link(secret: str) -> User | None:
    live = SignInLink.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now(), user__is_active=True)
    link = live.select_related("user").first()
    # Of two requests with the same link, only the one that deletes it signs in.
    return link.user if link and link.delete()[0] else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
