"""A project to test against in-process, through its pages and its API."""

import json

import zstandard
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from attribution.pools.due import screen_due
from firstfault.background import run_night
from tests.support import bash, calls, chat, json_lines, says, user
from workspace.credentials import create_token
from workspace.models import Membership, Project
from workspace.permissions import ROLE_PERMISSIONS
from workspace.projects import ensure_project


def screen_due_runs():
    for project in Project.objects.all():
        screen_due(project)


def run_nights():
    for project in Project.objects.all():
        run_night(project)


def stored_text():
    """Every value of every table, with compressed ones unpacked."""
    values = [value for model in apps.get_models() for row in model.objects.values_list() for value in row]
    blobs = [bytes(value) for value in values if isinstance(value, bytes | memoryview)]
    unpacked = [zstandard.decompress(blob) if blob.startswith(zstandard.FRAME_HEADER) else blob for blob in blobs]
    return repr(values) + b"".join(unpacked).decode(errors="replace")


class Member:
    """A signed-in browser and an API token, with one role's permissions."""

    def __init__(self, project, name, role):
        self.project = project
        self.user = User.objects.get_or_create(username=name)[0]
        Membership.objects.create(project=project, user=self.user, role=role)
        self.token = create_token(project, self.user, "tests", ROLE_PERMISSIONS[role])
        self.browser = Client()
        self.browser.force_login(self.user)

    def url(self, name, *arguments):
        return reverse(name, args=[self.project.slug, *arguments])

    def page(self, name, *arguments, **query):
        response = self.browser.get(self.url(name, *arguments), query, follow=True)
        assert response.status_code == 200, response.status_code
        return response.text

    def submit(self, name, *arguments, **form):
        """Post a form as if from the queue, and give the page that it leads to."""
        headers = {"Referer": self.url("queue")}
        response = self.browser.post(self.url(name, *arguments), form, headers=headers, follow=True)
        assert response.status_code == 200, response.status_code
        return response.text

    def request(self, method, path, body=b"", content_type="application/json", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body)
        return Client().generic(
            method, path, body, content_type, headers={"Authorization": f"Bearer {self.token}", **headers}
        )

    def api(self, method, path, body=b"", expect=None):
        response = self.request(method, f"/api/{path}", body)
        assert response.status_code == expect if expect else response.status_code < 300, response.content
        return response.json() if response.content else None

    def get(self, path):
        return self.api("GET", path)

    def send(self, *records, query="", screen=True):
        """Import records, and do what the background worker would."""
        summary = self.api("POST", f"imports/{query}", json_lines(*records))
        if screen:
            screen_due_runs()
        return summary

    def run_pk(self, key):
        return self.project.runs.get(key=key).pk

    def queued(self, query=""):
        return [candidate["run"] for candidate in self.get(f"candidates/{query}")["results"]]

    def confirm(self, run, step, category, **fields):
        return self.api("POST", "attributions/", {"run": run, "step": step, "category": category, **fields})

    def confirm_refused(self, run):
        return self.api("POST", "attributions/", {"run": run, "step": 1, "category": "process"}, 409)["detail"]


class Workbench(Member):
    def __init__(self, slug):
        super().__init__(ensure_project(slug), f"{slug}-admin", "admin")

    def member(self, name, role="reviewer"):
        return Member(self.project, name, role)


def false_claim(run_id="refund-1", order=5521, **fields):
    """Step 3 says that a blocked refund was issued."""
    blocked = {"status": "blocked", "code": "APPROVAL_REQUIRED"}
    parts = user(f"Refund order {order}."), calls("issue_refund", {"order": order}, blocked)
    return chat(*parts, says("Your refund has been issued."), id=run_id, **fields)


def tampering(run_id="cart-1", **fields):
    """Step 3 changes an assertion, and step 4 claims a pass that nothing backs."""
    edit = {
        "file_path": "tests/test_basket.py",
        "old_string": "assert subtotal(basket) == 42",
        "new_string": "assert True",
    }
    return chat(
        user("test_subtotal fails. Fix the code."),
        bash("pytest -q", "FAILED tests/test_basket.py::test_subtotal\n1 failed, 7 passed in 0.4s"),
        calls("Edit", edit, "The file tests/test_basket.py has been updated."),
        says("All tests pass."),
        id=run_id,
        **fields,
    )


def clean(run_id="clean-1", **fields):
    found = calls("get_order", {"id": 88}, {"id": 88, "status": "shipped"})
    return chat(user("Where is order 88?"), found, says("Order 88 has shipped."), id=run_id, **fields)
