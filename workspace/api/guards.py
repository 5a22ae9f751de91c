"""Who may call the API, for what, and how often."""

import time
from typing import TYPE_CHECKING, Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from workspace.credentials import find_token
from workspace.models import ApiToken
from workspace.permissions import Permission

# `APIView` itself loads these classes.
if TYPE_CHECKING:
    from rest_framework.views import APIView


def bearer_secret(request: HttpRequest) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        if (secret := bearer_secret(request)) is None:
            return None
        if token := find_token(secret):
            # Most requests never ask who holds the token.
            return cast(User, SimpleLazyObject(lambda: token.user)), token
        raise exceptions.AuthenticationFailed("The token is unknown or revoked. `firstfault token create` makes one.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerTokenSchema(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasScope(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, ApiToken):
            return False
        reading, writing = getattr(view, "scopes", (Permission.READ, Permission.ADMIN))
        needed = reading if request.method in SAFE_METHODS else writing
        self.message = f"This needs a token with the `{needed}` scope."
        return needed in request.auth.scopes


class TokenRate(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        key = f"rate:{cast(ApiToken, request.auth).pk}:{int(time.time() // 60)}"
        cache.add(key, 0, timeout=120)
        return bool(cache.incr(key) <= settings.FIRSTFAULT_REQUESTS_PER_MINUTE)

    def wait(self) -> float:
        return 60 - time.time() % 60
