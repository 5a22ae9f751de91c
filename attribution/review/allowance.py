"""Whether the optional model may be asked: the operator's settings, the project's switch, and the day's budget."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Count, F, Q
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from attribution.advisor.chat import Chat
from attribution.advisor.config import PREFIX, Config, ConfigError, read_config
from attribution.advisor.opinions import ANSWER_ROOM
from attribution.advisor.prompt import tokens_in
from attribution.endpoints import EndpointError, UnreachableError
from attribution.models import Advice, Advisor, Attribution
from attribution.review.studies import READABLE
from ingest.models import StoredRun
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project

METADATA_ONLY = gettext_lazy("A metadata-only project sends nothing to a model.")


class NotAllowedError(RefusalError):
    """The model may not be asked now."""


class Standing(NamedTuple):
    is_on: bool
    # Both None where the operator has named no model.
    model: str | None
    daily_tokens: int | None
    tokens_today: int
    problem: str
    # Runs, by `Advice.Verdict`.
    verdicts: dict[str, int]
    # Of its suggestions, those on runs with a confirmed first error; and of these, those at the same step.
    reviewed: int
    agreed: int


def required_config() -> Config:
    try:
        config = read_config()
    except ConfigError as error:
        raise NotAllowedError(str(error)) from error
    if config is None:
        raise NotAllowedError(
            gettext("No model is set up: the server needs {prefix} and {prefix}_URL.").format(prefix=PREFIX)
        )
    return config


def usable_config() -> Config | None:
    """`standing` says what is wrong with one that is not."""
    try:
        return required_config()
    except NotAllowedError:
        return None


def switch(project: Project, user: User | None, *, is_on: bool) -> None:
    if is_on:
        name = required_config().name
        if project.metadata_only:
            raise NotAllowedError(str(METADATA_ONLY))
        Advice.objects.filter(project=project, verdict=Advice.Verdict.FAILED).delete()
    Advisor.objects.update_or_create(
        project=project, defaults={"is_on": is_on, "problem": "", "idle_from": timezone.now()}
    )
    audit.record(project, user, "model.switch", f"on: {name}" if is_on else "off")


def standing(project: Project) -> Standing:
    advisor = Advisor.objects.filter(project=project).first() or Advisor()
    try:
        config, problem = read_config(), str(METADATA_ONLY) if project.metadata_only else advisor.problem
    except ConfigError as error:
        config, problem = None, str(error)
    advice = Advice.objects.filter(project=project)
    compared = project.attributions.filter(Attribution.CONFIRMED, run__advice__verdict=Advice.Verdict.SUGGESTED)
    return Standing(
        is_on=advisor.is_on,
        model=config.name if config else None,
        daily_tokens=config.daily_tokens if config else None,
        tokens_today=advisor.tokens_spent if advisor.day == timezone.localdate() else 0,
        problem=problem,
        verdicts=dict.fromkeys(Advice.Verdict.values, 0) | dict(advice.values_list("verdict").annotate(Count("pk"))),
        **compared.aggregate(reviewed=Count("pk"), agreed=Count("pk", filter=Q(step=F("run__advice__step")))),
    )


def check(row: StoredRun) -> None:
    """Asked of the database before every call, since the switch or a deletion may come between two."""
    if not Advisor.objects.filter(project=row.project_id, is_on=True).exists():
        raise NotAllowedError(
            gettext("The model is switched off for this project. An admin can switch it on under Reviews.")
        )
    if not StoredRun.objects.filter(pk=row.pk, content__in=READABLE, project__metadata_only=False).exists():
        raise NotAllowedError(gettext("The run's content is not kept, so it is not sent."))


def ask(row: StoredRun, config: Config, chat: Chat, instructions: str, question: str) -> str:
    """The estimate is booked before the call and corrected after it, so that two processes cannot both overspend."""
    check(row)
    advisor, today = Advisor.objects.filter(project=row.project_id), timezone.localdate()
    advisor.exclude(day=today).update(day=today, tokens_spent=0)
    booked = spent = tokens_in(instructions + question) + ANSWER_ROOM
    affordable = advisor.filter(tokens_spent__lte=config.daily_tokens - booked)
    if not affordable.update(tokens_spent=F("tokens_spent") + booked):
        raise NotAllowedError(
            gettext("Today's budget of {daily_tokens:,} tokens is spent.").format(daily_tokens=config.daily_tokens)
        )
    try:
        answer = chat.ask(instructions, question)
        spent = answer.tokens or tokens_in(instructions + question + answer.text)
        return answer.text
    except EndpointError as error:
        # A request that was refused costs nothing. One that timed out may well be billed.
        if error.status or isinstance(error, UnreachableError):
            spent = 0
        raise
    finally:
        advisor.filter(day=today).update(tokens_spent=F("tokens_spent") + spent - booked)
