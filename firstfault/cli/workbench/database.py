"""Opening the database for a command, creating it where needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from firstfault.cli.output import refuse

if TYPE_CHECKING:
    from workspace.models import Project

ProjectOption = Annotated[str, typer.Option("--project", "-p", envvar="FIRSTFAULT_PROJECT", help="The project's name.")]
DEFAULT = "default"


@contextmanager
def database(*, prepare: bool = True) -> Iterator[None]:
    """Refusals and an unreachable database end the command with a message, not a traceback."""
    # Set outright: the user's shell may name the settings of a Django project of their own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "firstfault.settings"
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from workspace.errors import RefusalError

    try:
        django.setup()
        if prepare:
            from firstfault.schema import prepare_database

            prepare_database()
        yield
    except (RefusalError, ImproperlyConfigured) as refusal:
        refuse(str(refusal))
    except DatabaseError as error:
        refuse(f"the database cannot be used: {error}")
    except BrokenPipeError:
        raise
    except OSError as error:
        refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))


@contextmanager
def open_project(slug: str, *, create: bool = False) -> Iterator["Project"]:
    with database():
        from workspace.projects import ensure_project, existing_project

        yield ensure_project(slug) if create else existing_project(slug)
