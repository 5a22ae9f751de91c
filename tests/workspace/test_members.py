import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from tests.workbench import Workbench, false_claim
from workspace.credentials import create_token
from workspace.models import Invitation, Membership, Project
from workspace.projects import owner

PASSWORD = {"password": "plum tree in winter", "again": "plum tree in winter"}


def number(member):
    return Membership.objects.get(project=member.project, user=member.user).pk


def secret_on(page):
    return re.search(r'class="secret">(.+?)<', page)[1]


def invitation(bench, role="reviewer"):
    return bench.api("POST", "invitations/", {"role": role})["link"]


def reset_link(bench, member, expect=201):
    return bench.api("POST", f"members/{number(member)}/reset-link/", expect=expect).get("link")


def ask_for_token(member, name, *scopes):
    return member.browser.post(member.url("tokens"), {"name": name, "scopes": scopes}, follow=True).text


def as_owner(bench):
    """The same project, through the owner's browser and token."""
    other = bench.member("stand-in", "viewer")
    other.user = owner()
    other.token = create_token(bench.project, other.user, "owner's", ["admin"])
    other.browser.force_login(other.user)
    return other


def test_an_invitation_makes_one_account(bench):
    link, browser = secret_on(bench.submit("members", role="engineer", note="Ada")), Client()
    assert "Join Shop" in Client().get(link).text
    assert "too common" in browser.post(link, {"username": "ada", "password": "1234567890", "again": "x"}).text
    assert (
        browser.post(link, {"username": " Ada ", **PASSWORD}, follow=True).request["PATH_INFO"].startswith("/p/shop/")
    )
    assert {row["username"]: row["role"] for row in bench.get("members/")["results"]} == {
        "ada": "engineer",
        "shop-admin": "admin",
    }
    assert Client().post(link, {"username": "eve", **PASSWORD}).status_code == 403
    assert not User.objects.filter(username="eve").exists()
    assert "ada as engineer, invited by shop-admin" in bench.page("audit")
    assert bench.get("audit/?action=member.join")["results"][0]["actor"] == "ada"


@pytest.mark.parametrize("name", ["bank-admin", "ADMIN", "system"])
def test_an_invitation_opens_no_account_that_exists(bench, name):
    Workbench("bank"), owner()
    link, browser = invitation(bench), Client()
    assert "not available" in browser.post(link, {"username": name, **PASSWORD}).text
    assert browser.get("/").url.startswith("/sign-in/")
    assert browser.post(link, {"username": "free", **PASSWORD}).status_code == 302


def test_names_cannot_be_tried_without_end(bench):
    link = invitation(bench)
    statuses = [Client().post(link, {"username": "system", **PASSWORD}).status_code for _ in range(11)]
    assert statuses == [200] * 10 + [429]


def test_someone_with_an_account_joins_with_it(bench):
    link, guest = invitation(bench, "viewer"), Workbench("bank")
    assert "already" in bench.browser.post(link).text
    guest.browser.get(link)
    assert guest.browser.get("/p/shop/queue/").status_code == 404
    guest.browser.post(link)
    assert dict(guest.user.memberships.values_list("project__slug", "role")) == {"bank": "admin", "shop": "viewer"}


def test_an_invitation_ends_by_withdrawal_by_time_and_with_its_maker(bench):
    second = bench.member("second", "admin")
    links = [invitation(bench), invitation(bench), invitation(second, "admin")]
    withdrawn, expired, _ = Invitation.objects.order_by("pk")
    assert [Client().get(link).status_code for link in links] == [200] * 3
    bench.submit("withdraw-invitation", withdrawn.pk)
    Invitation.objects.filter(pk=expired.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    bench.submit("change-role", number(second), role="engineer")
    assert [Client().get(link).status_code for link in links] == [403] * 3
    assert bench.get("invitations/")["results"] == []


def test_a_reset_link_replaces_the_password_and_ends_other_sessions(bench):
    ada, browser = bench.member("ada"), Client()
    link = secret_on(bench.submit("reset-link", number(ada)))
    browser.get(link)
    assert browser.get("/").url.startswith("/sign-in/")
    assert browser.post(link, PASSWORD, follow=True).request["PATH_INFO"].startswith("/p/shop/")
    assert ada.browser.get("/").url.startswith("/sign-in/")
    assert User.objects.get(username="ada").check_password(PASSWORD["password"])
    assert Client().post(link, PASSWORD).status_code == 403


def test_an_admin_cannot_reset_an_account_that_opens_more(bench):
    bank, ada, boss = Workbench("bank"), bench.member("ada"), bench.member("boss")
    early = reset_link(bench, ada)
    ada.browser.post(invitation(bank))
    User.objects.filter(pk=boss.user.pk).update(is_superuser=True)
    assert Client().post(early, PASSWORD).status_code == 403
    for member in (ada, boss):
        reset_link(bench, member, expect=400)
        assert "Only an owner" in bench.submit("reset-link", number(member))
    # Nor their own, which would let a token stand in for the password.
    reset_link(bench, bench, expect=400)


def test_an_owner_can_in_person_but_not_by_token(bench):
    ada, boss = bench.member("ada"), as_owner(bench)
    ada.browser.post(invitation(Workbench("bank")))
    reset_link(boss, ada, expect=400)
    assert Client().post(secret_on(boss.submit("reset-link", number(ada))), PASSWORD).status_code == 302


@pytest.mark.parametrize("removed", ["ada", "second"])
def test_a_reset_link_ends_when_either_party_leaves(bench, removed):
    people = {"ada": bench.member("ada"), "second": bench.member("second", "admin")}
    link = reset_link(people["second"], people["ada"])
    bench.api("DELETE", f"members/{number(people[removed])}/")
    assert Client().post(link, PASSWORD).status_code == 403


def test_a_project_keeps_an_admin(bench):
    assert "only admin" in bench.submit("change-role", number(bench), role="viewer")
    assert "only admin" in bench.api("DELETE", f"members/{number(bench)}/", expect=400)["detail"]
    second = bench.member("second", "admin")
    assert "New token" in bench.submit("change-role", number(bench), role="viewer")
    assert "Removed second" in as_owner(bench).submit("remove-member", number(second))


def test_a_removed_member_loses_everything_at_once(bench):
    ada = bench.member("ada")
    bench.send(false_claim())
    ada.api("POST", "candidates/next/", {})
    bench.api("POST", "candidates/assign/", {"runs": ["refund-1"], "assignee": "ada"})
    held = bench.project.candidates.values_list("leased_by", "assignee")
    assert held.get() == (ada.user.pk, ada.user.pk)
    assert "stop working" in bench.page("remove-member", number(ada))
    bench.submit("remove-member", number(ada))
    assert held.get() == (None, None)
    assert ada.browser.get(ada.url("queue")).status_code == 404
    ada.browser.post(invitation(bench))
    ada.api("GET", "status/", expect=401)


def test_tokens_shrink_with_the_role_and_do_not_grow_back(bench):
    ada = bench.member("ada", "engineer")
    ask_for_token(ada, "agent", "ingest")
    for role in ("viewer", "engineer"):
        bench.api("PUT", f"members/{number(ada)}/", {"role": role})
    assert [row["scopes"] for row in bench.get("tokens/")["results"] if row["user"] == "ada"] == [["read"]]
    ada.api("POST", "imports/", false_claim(), expect=403)


def test_a_token_never_exceeds_the_role_however_that_changed(bench):
    Membership.objects.update(role="viewer")
    bench.api("GET", "members/", expect=403)
    Membership.objects.all().delete()
    bench.api("GET", "status/", expect=401)


def test_members_manage_only_their_own_tokens(bench):
    ada = bench.member("ada", "viewer")
    assert "choose scopes from: read" in ask_for_token(ada, "more", "read", "admin")
    ada.token = secret_on(ask_for_token(ada, "notebook", "read"))
    assert ada.get("")["project"] == "shop"
    assert ada.token not in ada.page("tokens") + bench.page("audit")
    assert "shop-admin" not in ada.page("settings")
    assert ada.browser.post(ada.url("revoke-token", bench.user.tokens.get().pk)).status_code == 404
    bench.submit("revoke-token", ada.user.tokens.get(name="notebook").pk)
    ada.api("GET", "", expect=401)


def test_a_token_passes_on_only_its_own_scopes(bench):
    bench.token = bench.api("POST", "tokens/", {"name": "narrow", "scopes": ["admin", "ingest"]})["token"]
    bench.api("POST", "tokens/", {"name": "wider", "scopes": ["read"]}, expect=400)
    bench.api("DELETE", f"tokens/{bench.get('tokens/')['results'][0]['id']}/")
    bench.api("GET", "tokens/", expect=401)


def test_an_admin_sees_nobody_of_another_project(bench):
    bank = Workbench("bank")
    bank.member("teller")
    bench.member("ada").browser.post(invitation(bank))
    seen = [bench.page(name) for name in ("members", "tokens", "audit", "queue")]
    seen += [str(bench.get(path)) for path in ("members/", "tokens/", "audit/", "invitations/")]
    assert not re.search("bank|teller", "".join(seen), re.I)


def test_only_an_owner_makes_projects(bench):
    assert bench.browser.post("/projects/new/", {"name": "Bank", "slug": "bank"}).status_code == 403
    browser = as_owner(bench).browser
    assert "already" in browser.post("/projects/new/", {"name": "Again", "slug": "shop"}).text
    assert browser.post("/projects/new/", {"name": "银行", "slug": "bank"}).url == "/p/bank/settings/members/"
    assert set(Project.objects.values_list("name", flat=True)) == {"Shop", "银行"}
