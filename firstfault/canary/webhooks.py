"""Telling another system that a decision changed. Requests are signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import secrets
from datetime import timedelta
from typing import Any

import httpx2
import msgspec
from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext

from firstfault.canary import destinations
from firstfault.canary.warnings import warnings
from firstfault.models import DecisionChange, Watch, Webhook
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

Delivery = DecisionChange.Delivery
SECRET_PREFIX = "whsec_"
URL_LENGTH = 2000
TIMEOUT_SECONDS, DEADLINE_SECONDS = 5, 10
ADDRESSES_TRIED = 3
NOT_ALLOWED = "Not in FIRSTFAULT_WEBHOOK_HOSTS"
# The wait after each failed attempt.
RETRY_SECONDS = (5, 15, 30, 60, 120, 300, 900, 3600)
# An attempt whose process died is made again after this.
CLAIM = timedelta(seconds=30)


def webhook_of(project: Project) -> Webhook | None:
    return Webhook.objects.filter(project=project).first()


def set_webhook(project: Project, user: User | None, url: str) -> Webhook:
    """Each call makes a new secret."""
    url = url.strip()
    try:
        address = httpx2.URL(url)
        is_usable = address.scheme in ("http", "https") and address.host and 0 < (address.port or 80) < 2**16
    except (httpx2.InvalidURL, UnicodeError):
        is_usable = False
    if not is_usable or len(url) > URL_LENGTH or " " in url:
        raise RefusalError(
            gettext("A webhook needs an http:// or https:// address of up to {url_length:,} characters.").format(
                url_length=URL_LENGTH
            )
        )
    if destinations.is_plainly_closed(address.host):
        raise RefusalError(
            gettext("{host} is internal. Whoever runs the server can allow it in FIRSTFAULT_WEBHOOK_HOSTS.").format(
                host=address.host
            )
        )
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    # Only the host, since the rest of such an address is often a credential.
    audit.record(project, user, "canary.webhook", address.host)
    return Webhook.objects.update_or_create(project=project, defaults={"url": url, "secret": secret})[0]


def remove_webhook(project: Project, user: User | None) -> None:
    if Webhook.objects.filter(project=project).delete()[0]:
        audit.record(project, user, "canary.webhook", "removed")


def record_change(watch: Watch, previous: str) -> None:
    """Call it in the transaction that saves the decision, so that each change is recorded exactly once."""
    now = timezone.now()
    data = {
        "project": watch.project.slug,
        "watch": watch.pk,
        "url": settings.FIRSTFAULT_URL + watch.get_absolute_url(),
        "version": watch.version,
        "baseline": watch.baseline,
        "decision": str(watch.decision),
        "previous": previous,
        "rollback_target": watch.rollback_target or None,
        "rehearsed_on": watch.rehearsed_on,
        "warnings": warnings(watch),
        "triggers": [{key: one[key] for key in ("id", "state", "summary")} for one in watch.evaluation["triggers"]],
    }
    watch.changes.create(
        at=now,
        previous=previous,
        decision=watch.decision,
        body=msgspec.json.encode({"type": "canary.decision", "timestamp": now, "data": data}).decode(),
        delivery=Delivery.PENDING if webhook_of(watch.project) else Delivery.NONE,
        next_attempt_at=now,
    )


def deliver_next(project: Project) -> bool:
    """Make one attempt, if one is due."""
    now = timezone.now()
    due = DecisionChange.objects.filter(watch__project=project, delivery=Delivery.PENDING, next_attempt_at__lte=now)
    if not (change := due.order_by("pk").first()):
        return False
    row = DecisionChange.objects.filter(pk=change.pk, attempts=change.attempts)
    if not (webhook := webhook_of(project)):
        row.update(delivery=Delivery.NONE)
    elif change.attempts and change.watch.changes.filter(pk__gt=change.pk).exists():
        # Arriving after the decision that replaced it, it would be taken for the latest.
        row.update(delivery=Delivery.OVERTAKEN)
    elif row.update(attempts=change.attempts + 1, next_attempt_at=now + CLAIM):
        is_sent, change.last_answer = _post(webhook, change)
        if is_sent or change.attempts >= len(RETRY_SECONDS):
            change.delivery = Delivery.SENT if is_sent else Delivery.FAILED
        else:
            change.next_attempt_at = timezone.now() + timedelta(seconds=RETRY_SECONDS[change.attempts])
        change.save(update_fields=["delivery", "next_attempt_at", "last_answer"])
    return True


def _post(webhook: Webhook, change: DecisionChange) -> tuple[bool, str]:
    message_id, timestamp = f"msg_{change.pk}_{change.at.timestamp():.0f}", f"{timezone.now().timestamp():.0f}"
    key = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.{change.body}".encode(), "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        response = _send(httpx2.URL(webhook.url), change.body, headers)
    except (httpx2.HTTPError, OSError, UnicodeError) as error:
        return False, type(error).__name__
    return (response.is_success, f"HTTP {response.status_code}") if response else (False, NOT_ALLOWED)


def _send(url: httpx2.URL, body: str, headers: dict[str, str]) -> httpx2.Response | None:
    """None when the host has no address that may be reached."""
    if destinations.is_trusted(url.host):
        return _request(url, None, content=body, headers=headers)
    name = url.raw_host.decode()
    addresses = destinations.allowed_addresses(name)[:ADDRESSES_TRIED]
    named = {"headers": headers | {"host": url.netloc.decode()}, "extensions": {"sni_hostname": name}}
    for address in addresses:
        try:
            # With a transport of its own, a client takes no proxy from the environment.
            return _request(url.copy_with(host=address), httpx2.AsyncHTTPTransport(), content=body, **named)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            if address == addresses[-1]:
                raise
    return None


def _request(url: httpx2.URL, transport: httpx2.AsyncHTTPTransport | None, **parts: Any) -> httpx2.Response:
    async def exchange() -> httpx2.Response:
        # Streamed, so that the answer's body is never read.
        async with (
            httpx2.AsyncClient(transport=transport, timeout=TIMEOUT_SECONDS, follow_redirects=False) as client,
            client.stream("POST", url, **parts) as response,
        ):
            return response

    # The client's own timeout starts again with each byte, so a slow receiver could hold up every project's watches.
    return asyncio.run(asyncio.wait_for(exchange(), DEADLINE_SECONDS))
