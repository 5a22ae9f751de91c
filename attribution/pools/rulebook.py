"""A project's rule settings, and noticing when they or the rules have changed."""

import msgspec
from django.contrib.auth.models import User
from django.db.models import F
from django.utils.translation import gettext

from attribution import screening
from attribution.clusters import signatures
from attribution.rule_settings import RuleSettings
from attribution.rules import all_rules, notice_new_rules
from ingest.redaction import redact
from ingest.storage.blobs import digest_of
from ingest.values import TOO_DEEP, is_too_deep
from workspace import audit
from workspace.errors import RefusalError
from workspace.models import Project


def settings_of(project: Project) -> RuleSettings:
    return msgspec.convert(project.rule_settings, RuleSettings)


def save_settings(project: Project, user: User, data: object) -> None:
    if is_too_deep([data]):
        raise RefusalError(TOO_DEEP)
    try:
        settings = msgspec.convert(redact(data), RuleSettings)
    except msgspec.ValidationError as error:
        raise RefusalError(gettext("The rule settings were not saved: {error}").format(error=error)) from error
    if unknown := set(settings.muted) - all_rules().keys() - set(settings_of(project).muted):
        raise RefusalError(gettext("There is no rule {name} to mute.").format(name=repr(min(unknown))))
    project.rule_settings = msgspec.to_builtins(settings)
    project.save(update_fields=["rule_settings"])
    audit.record(project, user, "rules.settings", f"muted: {', '.join(settings.muted) or 'none'}")
    refresh_epoch(project)


def refresh_epoch(project: Project) -> None:
    """Load the current settings, and make every run due again if it was screened under other ones."""
    fields = ["rule_settings", "rules_fingerprint", "rules_epoch"]
    project.refresh_from_db(fields=fields)
    if (current := catch_up_on_rules(project)) != project.rules_fingerprint:
        unchanged = Project.objects.filter(pk=project.pk, rules_fingerprint=project.rules_fingerprint)
        unchanged.update(rules_fingerprint=current, rules_epoch=F("rules_epoch") + 1)
        project.refresh_from_db(fields=fields)


def catch_up_on_rules(project: Project) -> str:
    """This process's fingerprint. One that has been running may lack a rule that another has screened with."""
    if _fingerprint(project) == project.rules_fingerprint:
        return project.rules_fingerprint
    notice_new_rules()
    return _fingerprint(project)


def _fingerprint(project: Project) -> str:
    versions = {rule.id: rule.version for rule in list(all_rules().values())}
    rulebook = (screening.VERSION, signatures.VERSION, versions, project.rule_settings)
    return digest_of(msgspec.json.encode(rulebook, order="sorted"))
