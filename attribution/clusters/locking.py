"""One job or edit at a time for each project's clusters."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.utils.translation import gettext_lazy

from workspace.errors import ConflictError
from workspace.locks import exclusively
from workspace.models import Project

BUSY = gettext_lazy("The clusters are being updated right now. Try again in a moment.")


@contextmanager
def alone(project: Project, *, wait: bool) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(exclusively(f"clusters-{project.pk}", wait=wait))
        except TimeoutError:
            raise ConflictError(BUSY) from None
        yield


def is_busy(project: Project) -> bool:
    try:
        with alone(project, wait=False):
            return False
    except ConflictError:
        return True
