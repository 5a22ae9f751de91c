"""Who is looking at which candidate. A lease runs out by itself, so a closed tab holds nothing for long."""

from collections.abc import Collection, Iterator
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from attribution.models import Candidate
from workspace.errors import RefusalError
from workspace.models import Membership, Project
from workspace.permissions import Permission, roles_that_may
from workspace.projects import members_who_may

LEASE = timedelta(minutes=5)
CANDIDATES_TRIED = 20


def available_to(user: User) -> Q:
    return Q(leased_by=None) | Q(leased_by=user) | Q(leased_until__lt=timezone.now())


def take(run_id: int, user: User, *, take_over: bool = False) -> bool:
    """Take or renew the lease. Of two reviewers who ask at once, the conditional update lets one through."""
    wanted = Candidate.objects.filter(pk=run_id).filter(Q() if take_over else available_to(user))
    if not wanted.update(leased_by=user, leased_until=timezone.now() + LEASE):
        return False
    release(Candidate.objects.exclude(pk=run_id), user)
    return True


def renew(run_id: int, user: User) -> None:
    """Also brings back a lease that opening another run ended, if nobody has taken or reviewed the run since."""
    waiting = Candidate.objects.filter(available_to(user), pk=run_id).exclude(state=Candidate.State.REVIEWED)
    waiting.update(leased_by=user, leased_until=timezone.now() + LEASE)


def release(candidates: QuerySet[Candidate], user: User) -> None:
    candidates.filter(leased_by=user).update(leased_by=None, leased_until=None)


def holder(run_id: int, user: User) -> str | None:
    """The name of someone else who holds the lease."""
    held = Candidate.objects.filter(pk=run_id).exclude(available_to(user))
    return held.values_list("leased_by__username", flat=True).first()


def take_next(candidates: QuerySet[Candidate], user: User, after: Candidate | None = None) -> int | None:
    return next((run_id for run_id in in_line(candidates, user, after) if take(run_id, user)), None)


def in_line(candidates: QuerySet[Candidate], user: User, after: Candidate | None) -> Iterator[int]:
    """The first candidates that are free and not someone else's: those past `after`, then those from the top."""
    mine = candidates.filter(available_to(user), Q(assignee=None) | Q(assignee=user) | ~_assignee_may_review())
    stretches = [mine]
    if after:
        later = Q(suspicion__lt=after.suspicion) | Q(suspicion=after.suspicion, pk__gt=after.pk)
        stretches = [mine.filter(later, suspicion__lte=after.suspicion), mine.exclude(pk=after.pk)]
    return (run_id for stretch in stretches for run_id in stretch.values_list("pk", flat=True)[:CANDIDATES_TRIED])


def assign(project: Project, run_ids: Collection[int], username: str) -> int:
    """An empty name takes the assignment away."""
    assignee = members_who_may(project, Permission.REVIEW).filter(username=username).first()
    if username and not assignee:
        raise RefusalError(gettext("{username} is not a reviewer of this project.").format(username=username))
    return project.candidates.filter(pk__in=run_ids).update(assignee=assignee)


def _assignee_may_review() -> Exists:
    """A run must not wait for someone who has left the project, or lost the role."""
    member = Membership.objects.filter(
        user=OuterRef("pk"), project=OuterRef(OuterRef("project")), role__in=roles_that_may(Permission.REVIEW)
    )
    return Exists(User.objects.filter(Q(is_superuser=True) | Exists(member), pk=OuterRef("assignee"), is_active=True))
