"""Every URL of the URLconf, asked by everyone who might ask. A new page or endpoint is covered without an edit here."""

import re
from contextlib import contextmanager
from typing import NamedTuple

import pytest
from django.contrib.admindocs.views import simplify_regex
from django.db import connection, transaction
from django.db.models import F
from django.test import Client
from django.urls import get_resolver

from tests.workbench import Workbench
from tests.workspace.furnishing import MARK, furnish, project_models, rows_of
from workspace.credentials import create_token
from workspace.permissions import Permission, Role

PUBLIC = re.compile(r"(healthz|readyz|sign-in/.*|join/.*|reset/.*)$")
PAGE = "p/<slug:project>/"
# The least role that may ask; the first match counts. It is written apart from the views, to check them.
LEAST_ROLE = [
    (r"GET settings/$|\w+ settings/tokens/", "viewer"),
    (r"\w+ (settings/|runs/<int:pk>/delete/|canary/webhook/)", "admin"),
    (r"POST (cases/<int:pk>/try|results/drill)/", "viewer"),
    (r"\w+ cases/export/|POST (imports|rules|cases|results|canary)/|POST .*draft", "engineer"),
    (r"POST ", "reviewer"),
    (r"GET ", "viewer"),
]
ADMIN_API = re.compile(r"api/(members|invitations|tokens|audit|privacy)/")
# POSTs that only work something out.
READING_POSTS = {"api/cases/<path:key>/try/"}
FIXED_ARGUMENTS = {"step": 1, "index": 0, "number": 1, "secret": "unknown", "side": "canary", "subset": "runs"}
FAR = 10**6


class Route(NamedTuple):
    pattern: str
    view: object

    @property
    def is_api(self):
        return hasattr(self.view, "cls")

    @property
    def methods(self):
        if not self.is_api:
            return ["GET", "POST"]
        return [
            method for method in ("GET", "POST", "PUT", "PATCH", "DELETE") if hasattr(self.view.cls, method.lower())
        ]

    @property
    def takes_id(self):
        return bool(set(re.findall(r"(\w+)>", self.pattern)) - {"project", *FIXED_ARGUMENTS})

    def path(self, project, identity):
        arguments = {"project": project.slug, **FIXED_ARGUMENTS}
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(arguments.get(found[1], identity)), self.pattern)
        # Results are compared with others that the query names.
        return f"/{path}?baseline={identity}" if self.takes_id else f"/{path}"


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        written = simplify_regex(str(entry.pattern))[1:]
        if hasattr(entry, "url_patterns"):
            yield from routes(entry.url_patterns, prefix + written)
        else:
            yield Route(prefix + written, entry.callback)


class Answer(NamedTuple):
    status: int
    location: str
    leaks: bool
    writes: list


@contextmanager
def undone_writes():
    """The statements that changed something, which is then changed back."""
    writes = []

    def note(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        changes = sql.startswith("INSERT") or (sql.startswith(("UPDATE", "DELETE")) and context["cursor"].rowcount)
        if changes and "django_session" not in sql:
            writes.append(sql[:60])
        return result

    with transaction.atomic():
        with connection.execute_wrapper(note):
            yield writes
        transaction.set_rollback(True)


def ask(client, method, path):
    # The rows that were made up may be more than a view can show. Who gets that far is what matters here.
    client.raise_request_exception = False
    is_api = path.startswith(("/api/", "/v1/"))
    with undone_writes() as writes:
        body, kind = ("{}", "application/json") if is_api else ("", "application/x-www-form-urlencoded")
        response = client.generic(method, path, body, kind)
        shown = response.getvalue().replace(path.partition("?")[0].encode(), b"")
    client.cookies.pop("messages", None)
    return Answer(response.status_code, response.get("Location", ""), MARK.encode() in shown, writes)


def with_token(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


class Site:
    """A furnished project, and an empty one whose admin is a stranger to it."""

    def __init__(self, bench):
        self.bench, self.project, self.stranger = bench, bench.project, Workbench("elsewhere")
        # Out of the way, so that no id of the furnished project is also one of the stranger's.
        for model in project_models():
            if model._meta.auto_field:
                rows_of(model, self.stranger.project).update(id=F("id") + FAR)
        furnish(bench)
        rows = [row for model in project_models() for row in rows_of(model, self.project).order_by("pk")[:3]]
        self.numbers = sorted({row.pk for row in rows if isinstance(row.pk, int)})
        self.keys = sorted({row.key for row in rows if hasattr(row, "key")})

    def real_id(self, route):
        """One with which the project's own admin finds something."""
        if not route.takes_id:
            return None
        admin = with_token(self.bench.token) if route.is_api else self.bench.browser
        for identity in self.numbers if "pk>" in route.pattern else self.keys + self.numbers:
            statuses = (ask(admin, method, route.path(self.project, identity)).status for method in route.methods)
            if next((status for status in statuses if status != 405), 404) != 404:
                return identity
        pytest.fail(f"nothing in the furnished project answers to {route.pattern}")

    def reaches_across(self, client, route, method, identity):
        """To a stranger, a real id must be just like one that does not exist."""
        answer = ask(client, method, route.path(self.stranger.project, identity))
        if not route.takes_id:
            return answer.leaks
        return answer.writes or answer != ask(client, method, route.path(self.stranger.project, 9 * FAR))

    def requests(self, wanted):
        found = [(route, self.real_id(route)) for route in routes() if wanted(route)]
        assert found
        return [(route, method, identity) for route, identity in found for method in route.methods]


@pytest.fixture
def site(bench):
    return Site(bench)


def test_pages(site):
    members = {role: site.bench.member(role, role).browser for role in Role.values}
    holes = []
    for route, method, identity in site.requests(lambda route: route.pattern.startswith(PAGE)):
        path, name = route.path(site.project, identity), f"{method} {route.pattern.removeprefix(PAGE)}"
        if not (answer := ask(Client(), method, path)).location.startswith("/sign-in/") or answer.writes:
            holes.append((name, "anonymous", answer))
        if (answer := ask(site.stranger.browser, method, path)) != Answer(404, "", False, []):
            holes.append((name, "stranger", answer))
        if site.reaches_across(site.stranger.browser, route, method, identity):
            holes.append((name, "stranger, through their own project"))
        least = next(role for pattern, role in LEAST_ROLE if re.match(pattern, name))
        for role, browser in members.items():
            answer, is_too_low = ask(browser, method, path), Role.values.index(role) < Role.values.index(least)
            if is_too_low and (answer.status not in (403, 405) or answer.writes):
                holes.append((name, role, answer))
            if role == "admin" and answer.status == 403:
                holes.append((name, "admin is kept out", answer))
    assert not holes, "\n".join(map(str, holes))


def test_api(site):
    tokens = {scope: with_token(create_token(site.project, site.bench.user, "one", [scope])) for scope in Permission}
    strangers = {"no token": Client(), "a made-up token": with_token("fft_00"), "a cookie": site.bench.browser}
    holes = []
    for route, method, identity in site.requests(lambda route: route.is_api):
        path, name = route.path(site.project, identity), f"{method} {route.pattern}"
        for who, client in strangers.items():
            if (answer := ask(client, method, path)) != Answer(401, "", False, []):
                holes.append((name, who, answer))
        if site.reaches_across(with_token(site.stranger.token), route, method, identity):
            holes.append((name, "another project's token"))
        answers = {scope: ask(client, method, path) for scope, client in tokens.items()}
        admitted = [scope for scope, answer in answers.items() if answer.status != 403 or answer.writes]
        if len(admitted) != 1 or (ADMIN_API.match(route.pattern) and admitted != ["admin"]):
            holes.append((name, "scopes", admitted))
        if admitted == ["read"] and method != "GET" and route.pattern not in READING_POSTS:
            holes.append((name, "the read scope may write"))
    assert not holes, "\n".join(map(str, holes))


def test_what_belongs_to_no_project(site):
    for route, method, identity in site.requests(lambda route: not route.is_api and not route.pattern.startswith(PAGE)):
        path = route.path(site.project, identity)
        anonymous = ask(Client(), method, path)
        assert anonymous.status < 500, path
        assert not anonymous.leaks, path
        assert not anonymous.writes, path
        if not PUBLIC.match(route.pattern):
            assert anonymous.status in (401, 405) or anonymous.location.startswith("/sign-in/"), path
        site.stranger.browser.force_login(site.stranger.user)
        assert not ask(site.stranger.browser, method, path).leaks, path


def test_no_page_takes_a_post_from_another_site(bench):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(bench.user)
    pages = [route.path(bench.project, 1) for route in routes() if not route.is_api]
    assert {ask(browser, "POST", path).status for path in pages} == {403}
