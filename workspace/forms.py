"""The forms of signing in, accounts and settings."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.utils.translation import gettext, gettext_lazy, pgettext_lazy
from django_stubs_ext import StrOrPromise

from workspace.errors import RefusalError
from workspace.permissions import Permission, Role


class NameField(UsernameField):
    """Names are lower case, so that "Ada" and "ada" are one person."""

    def __init__(self, **options: Any) -> None:
        super().__init__(label=pgettext_lazy("of a person", "Name"), max_length=150, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


def password_field(label: StrOrPromise, autocomplete: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget)


class SignInForm(forms.Form):
    username = NameField()
    password = password_field(gettext_lazy("Password"), "current-password")


class NewPasswordForm(forms.Form):
    password = password_field(gettext_lazy("New password"), "new-password")
    again = password_field(gettext_lazy("New password, again"), "new-password")

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        self.user = user

    def clean_password(self) -> str:
        validate_password(self.cleaned_data["password"], self.user)
        return str(self.cleaned_data["password"])

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError(gettext("The two passwords differ."))


class ChangePasswordForm(NewPasswordForm):
    current = password_field(gettext_lazy("Current password"), "current-password")
    field_order = ["current"]


class NewAccountForm(NewPasswordForm):
    username = NameField(validators=[UnicodeUsernameValidator()])
    field_order = ["username"]

    def clean_username(self) -> str:
        self.user.username = self.cleaned_data["username"]
        return str(self.user.username)


class ProjectForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)
    slug = forms.SlugField(label=gettext_lazy("Short name, for addresses and commands"), max_length=50)


class InvitationForm(forms.Form):
    note = forms.CharField(label=gettext_lazy("Who it is for"), max_length=100, required=False)
    role = forms.ChoiceField(
        label=gettext_lazy("Role"),
        choices=lambda: [(role.value, gettext(str(role.label))) for role in Role],
        initial=Role.REVIEWER,
    )


class TokenForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=100)
    scopes = forms.MultipleChoiceField(
        label=gettext_lazy("Scopes"),
        choices=Permission.choices,
        error_messages={"required": gettext_lazy("Tick at least one.")},
    )


def valid_data(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise RefusalError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data
