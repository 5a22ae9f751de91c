"""Finding and making projects, and who may see them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext

from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Membership, Project
from workspace.permissions import ROLE_PERMISSIONS, Permission, Role, roles_that_may

DEFAULT_PROJECT = "default"
OWNER_NAME = "admin"


def ensure_project(slug: str) -> Project:
    return _get_or_create(slug)[0]


def create_project(user: User, slug: str, name: str) -> Project:
    project, is_new = _get_or_create(slug, name)
    if not is_new:
        raise RefusalError(gettext("There is a project {slug} already.").format(slug=repr(slug)))
    audit.record(project, user, "project.create", slug)
    return project


def _get_or_create(slug: str, name: str = "") -> tuple[Project, bool]:
    try:
        Project._meta.get_field("slug").clean(slug, None)
    except ValidationError as error:
        raise RefusalError(
            gettext("{slug} cannot name a project: use up to 50 letters, digits, - and _").format(slug=repr(slug))
        ) from error
    return Project.objects.get_or_create(slug=slug, defaults={"name": name or slug.replace("-", " ").capitalize()})


def existing_project(slug: str) -> Project:
    if project := Project.objects.filter(slug=slug).first():
        return project
    known = ", ".join(Project.objects.values_list("slug", flat=True))
    raise RefusalError(
        gettext("there is no project {slug}; the projects are: {known}").format(slug=repr(slug), known=known)
    )


def owner() -> User:
    """The account of whoever runs the server. It starts with no password."""
    defaults = {"is_superuser": True, "password": make_password(None)}
    first = User.objects.filter(is_superuser=True).order_by("pk").first()
    return first or User.objects.get_or_create(username=OWNER_NAME, defaults=defaults)[0]


def visible_projects(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


def permissions_in(project: Project, user: User) -> frozenset[str]:
    if user.is_superuser:
        return ROLE_PERMISSIONS[Role.ADMIN]
    membership = Membership.objects.filter(project=project, user=user).first()
    return ROLE_PERMISSIONS[membership.role] if membership else frozenset()


@contextmanager
def administering(project: Project, user: User) -> Iterator[None]:
    """Asked again under the lock, so that an admin who is being removed cannot slip in one last change."""
    with project.locked():
        if Permission.ADMIN not in permissions_in(project, user):
            raise PermissionDenied
        yield


def members_who_may(project: Project, permission: str) -> QuerySet[User]:
    roles = roles_that_may(permission)
    members = User.objects.filter(pk__in=project.memberships.filter(role__in=roles).values("user"))
    return (members | User.objects.filter(is_superuser=True)).filter(is_active=True).order_by("username")
