"""Limits on guessing. A browser that has signed in before has an allowance of its own, which no stranger can use up."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from workspace.errors import RefusalError
from workspace.models import AttemptCount

KNOWN_BROWSER_COOKIE = "firstfault_browser"
KNOWN_FOR = timedelta(days=365)


class Allowance(NamedTuple):
    subject: str
    failures: int = 10
    minutes: int = 15

    @property
    def key(self) -> str:
        # People type passwords into the name field, so the subject is not stored.
        return salted_hmac("attempts", self.subject, algorithm="sha256").hexdigest()


class TooManyAttemptsError(RefusalError):
    def __init__(self, minutes: int) -> None:
        wait = gettext("a minute") if minutes == 1 else gettext("{minutes} minutes").format(minutes=minutes)
        super().__init__(gettext("Too many attempts. Try again in {wait}.").format(wait=wait))
        self.seconds = minutes * 60


def sign_in_allowances(request: HttpRequest, username: str) -> list[Allowance]:
    """The same whether or not the account exists."""
    if request.get_signed_cookie(KNOWN_BROWSER_COOKIE, None, max_age=KNOWN_FOR) == username.encode().hex():
        return [Allowance(f"browser {request.COOKIES[KNOWN_BROWSER_COOKIE]}")]
    # A proxy gives everyone one address, so that window is short.
    return [Allowance(f"address {request.META.get('REMOTE_ADDR')}", 30, minutes=1), Allowance(f"name {username}")]


def remember_browser(response: HttpResponse, user: User) -> None:
    response.set_signed_cookie(
        KNOWN_BROWSER_COOKIE,
        user.username.encode().hex(),
        max_age=KNOWN_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


@contextmanager
def attempt(*allowances: Allowance) -> Iterator[None]:
    """Counted first, so that guesses sent together cannot pass the limit, and given back unless the body raises."""
    now = timezone.now()
    AttemptCount.objects.filter(until__lte=now).delete()
    with transaction.atomic():
        for allowance in allowances:
            fresh = AttemptCount(key=allowance.key, until=now + timedelta(minutes=allowance.minutes))
            AttemptCount.objects.bulk_create([fresh], ignore_conflicts=True)
            if not AttemptCount.objects.filter(key=fresh.key, count__lt=allowance.failures).update(
                count=F("count") + 1
            ):
                raise TooManyAttemptsError(allowance.minutes)
    yield
    for allowance in allowances:
        AttemptCount.objects.filter(key=allowance.key, count__gt=0).update(count=F("count") - 1)
