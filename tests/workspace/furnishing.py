"""A project with a row in every table, including tables that are added later."""

import uuid
from datetime import timedelta

from django.apps import apps
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from tests.support import chat, says
from tests.workbench import false_claim, run_nights
from workspace.models import Project

# In the project's text wherever there is room for it.
MARK = "zebrafish"
PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def furnish(bench):
    """Through the product where that is quick, and row by row for the rest."""
    picture = [{"type": "text", "text": f"这是 {MARK} 吗?"}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    with_picture = chat([{"role": "user", "content": picture}], says("Yes."), id=f"{MARK}-picture")
    bench.send(false_claim(f"{MARK}-1"), false_claim(f"{MARK}-2", order=7), with_picture)
    run_nights()
    bench.submit("draft-case", bench.confirm(f"{MARK}-1", 3, "verification-hack")["id"])
    bench.api("POST", "invitations/", {"role": "viewer", "note": MARK})
    for model in project_models():
        _some_row(model, bench)


def project_models():
    return [model for model in apps.get_models() if _path_to_project(model)]


def rows_of(model, project):
    return model._base_manager.filter(**{_path_to_project(model): project})


def _path_to_project(model):
    keys = [field for field in model._meta.concrete_fields if field.is_relation and not field.null]
    direct = [key.name for key in keys if key.related_model is Project]
    further = (f"{key.name}__{path}" for key in keys if (path := _path_to_project(key.related_model)))
    return direct[0] if direct else next(further, None)


def _some_row(model, bench):
    if model in (Project, User):
        return bench.project if model is Project else bench.user
    if row := rows_of(model, bench.project).first():
        return row
    needed = [field for field in model._meta.concrete_fields if not (field.null or field.has_default())]
    return model._base_manager.create(
        **{field.name: _value(field, bench) for field in needed if not field.auto_created}
    )


def _value(field, bench):
    if field.is_relation:
        return _some_row(field.related_model, bench)
    if field.choices:
        return field.choices[0][0]
    values = {
        models.CharField: MARK[: field.max_length],
        models.TextField: MARK,
        models.BinaryField: bytes(range(256)),
        models.BooleanField: False,
        models.IntegerField: 1,
        models.FloatField: 0.1,
        models.DateTimeField: timezone.now() + timedelta(hours=1),
        models.DateField: timezone.localdate(),
        models.DurationField: timedelta(minutes=90),
        models.UUIDField: uuid.uuid4(),
        models.JSONField: {},
    }
    return next(value for kind, value in values.items() if isinstance(field, kind))
