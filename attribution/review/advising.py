"""Asking the optional model about a project's suspects, within its budget. Nothing here records a review."""

import time
from contextlib import closing
from datetime import timedelta
from functools import partial

import msgspec
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from attribution.advisor import prompt
from attribution.advisor.chat import Chat
from attribution.advisor.config import Config
from attribution.advisor.opinions import MAX_CALLS, Opinion, opinion_of
from attribution.endpoints import BusyError, EndpointError, UnreachableError
from attribution.models import Advice, Advisor, Candidate, Reason
from attribution.pools.candidates import UNREADABLE
from attribution.pools.filters import QUEUE_ORDER
from attribution.pools.rulebook import settings_of
from attribution.review import allowance
from attribution.review.allowance import NotAllowedError
from attribution.review.studies import READABLE
from attribution.screening import screen
from ingest.models import StoredRun
from ingest.redaction import apply_policy, redact
from ingest.storage import snapshots
from ingest.storage.blobs import digest_of
from ingest.storage.facts import short
from ingest.storage.privacy import policy_of
from ingest.trajectory import Run
from workspace.models import Project

# After this many failed requests, a run waits until the model is switched on again.
MAX_FAILURES = 3
PAUSE_SECONDS = 30
# These are about the key or the address, not about a run.
SETUP_STATUSES = (401, 402, 403, 404, 405)


def advise_due(project: Project, seconds: float = 10) -> bool:
    """Advise the most suspicious runs until the time is up, and finish the one in hand. Returns whether more is due.

    It waits for the network, so give it a thread or a task of its own. Any number of processes may call it at once.
    """
    if (config := allowance.usable_config()) is None:
        return False
    advisor, started = Advisor.objects.filter(project=project), time.monotonic()
    free = advisor.filter(is_on=True, idle_from__lte=timezone.now())
    if not (free.exists() and _next_due(project, config)):
        return False
    if not free.update(idle_from=timezone.now() + timedelta(seconds=seconds + (MAX_CALLS + 1) * config.timeout)):
        return False
    pause, problem = 0.0, ""
    try:
        with closing(Chat(config)) as chat:
            while row := _next_due(project, config):
                _advise(row, config, chat)
                if time.monotonic() - started >= seconds:
                    return True
    except NotAllowedError as refusal:
        pause, problem = PAUSE_SECONDS, str(refusal)
    except EndpointError as error:
        pause = max(1, error.wait(earlier_tries=4)) if isinstance(error, BusyError) else PAUSE_SECONDS
        problem = f"The model {error.problem}."
    finally:
        advisor.update(idle_from=timezone.now() + timedelta(seconds=pause), problem=problem)
    return False


def consult(row: StoredRun, run: Run, config: Config, chat: Chat) -> Opinion:
    """From the cache where the same content has been asked about. Raises `EndpointError` and `NotAllowedError`."""
    project, policy = row.project, policy_of(row.project)
    allowance.check(row)
    # Again, since the project may have added patterns after the run was stored.
    run = apply_policy(redact(run), policy)
    screening = screen(run, settings_of(project))
    asked = (config.name, config.options, prompt.INSTRUCTIONS, prompt.record(run, screening, config.context_tokens))
    # The steps are part of it because the model may ask to read more of them.
    content = [(step.text, step.call and (step.call.arguments, step.call.result)) for step in run.steps]
    digest = digest_of(msgspec.json.encode((asked, content)))
    known = Advice.objects.filter(project=project, digest=digest).values(*Opinion.__struct_fields__).first()
    if known:
        opinion = msgspec.convert(known, Opinion)
    else:
        opinion = opinion_of(run, screening, partial(allowance.ask, row, config, chat), config.context_tokens)
        opinion = apply_policy(redact(opinion), policy)
    _save(row, config, opinion=opinion, digest=digest)
    return opinion


def _advise(row: StoredRun, config: Config, chat: Chat) -> None:
    try:
        consult(row, snapshots.load(row), config, chat)
    except (BusyError, UnreachableError, NotAllowedError):
        raise
    except Exception as error:
        # One run that always fails must not stand in the way of the rest.
        if not (isinstance(error, EndpointError) and error.status in SETUP_STATUSES):
            _save(row, config)
        raise


def _save(row: StoredRun, config: Config, opinion: Opinion | None = None, digest: str = "") -> None:
    """With no opinion, one more failure."""
    advice = Advice(run=row, project=row.project, revision=row.revision, model=short(config.name), digest=digest)
    for name, value in msgspec.structs.asdict(opinion).items() if opinion else [("verdict", Advice.Verdict.FAILED)]:
        setattr(advice, name, value)
    with row.project.locked():
        if opinion is None:
            advice.failures = 1 + sum(Advice.objects.filter(run=row).values_list("failures", flat=True))
        if StoredRun.objects.filter(pk=row.pk, content__in=READABLE).exists():
            advice.save()


def _next_due(project: Project, config: Config) -> StoredRun | None:
    settled = Advice.objects.filter(
        Q(failures=0) | Q(failures__gte=MAX_FAILURES),
        run=OuterRef("pk"),
        revision=OuterRef("run__revision"),
        model=short(config.name),
    )
    due = Candidate.objects.filter(
        ~Exists(settled),
        # The model is given the rules' leads, so asking would mean screening it again.
        ~Exists(Reason.objects.filter(candidate=OuterRef("pk"), name=UNREADABLE)),
        project=project,
        project__metadata_only=False,
        state=Candidate.State.QUEUED,
        run__content__in=READABLE,
        run__step_count__gt=0,
        run__screened_epoch__gte=F("project__rules_epoch"),
    )
    candidate = due.select_related("run__project").order_by(*QUEUE_ORDER).first()
    return candidate.run if candidate else None
