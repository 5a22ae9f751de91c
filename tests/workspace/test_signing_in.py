import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from tests.processes import program
from workspace.credentials import create_sign_in_path
from workspace.models import AttemptCount
from workspace.projects import owner

pytestmark = pytest.mark.django_db
PASSWORD = "plum tree in winter"
NEW = {"password": "another long phrase", "again": "another long phrase"}


@pytest.fixture
def ada():
    return User.objects.create_user("ada", password=PASSWORD)


def sign_in(browser, password=PASSWORD, username="ada", query=""):
    return browser.post(f"/sign-in/{query}", {"username": username, "password": password})


def is_signed_in(browser):
    return browser.get("/account/").status_code == 200


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/account/", "/account/"), ("//other.example/", "/"), ("https://other.example/", "/"), ("nonsense", "/")],
)
def test_signing_in_leads_only_to_our_own_pages(ada, wanted, reached):
    assert sign_in(Client(), username="Ada ", query=f"?next={wanted}").url == reached


def test_guessing_is_limited_alike_for_real_and_unknown_names(ada):
    for name in ("ada", "nobody"):
        assert [sign_in(Client(), "guess", name).status_code for _ in range(11)] == [200] * 10 + [429]
    assert sign_in(Client())["Retry-After"] == "900"
    AttemptCount.objects.update(until=timezone.now())
    assert sign_in(Client()).status_code == 302


def test_one_address_cannot_try_every_name():
    assert [sign_in(Client(), "guess", f"name-{n}").status_code for n in range(31)] == [200] * 30 + [429]


def test_a_stranger_locks_out_neither_a_known_browser_nor_a_link(ada):
    known, by_link, of_another = Client(), Client(), Client()
    User.objects.create_user("eve", password=PASSWORD)
    sign_in(known), sign_in(of_another, username="eve")
    known.post("/sign-out/")
    assert [sign_in(of_another, "guess").status_code for _ in range(11)][-1] == 429
    assert {sign_in(known).status_code for _ in range(12)} == {302}
    by_link.get(create_sign_in_path(ada), follow=True)
    assert is_signed_in(by_link)


def test_the_owner_has_no_password_until_they_set_one():
    browser = Client()
    assert not owner().has_usable_password()
    browser.get(create_sign_in_path(owner()), follow=True)
    printed = create_sign_in_path(owner())
    assert "Your password is set" in browser.post("/account/", NEW, follow=True).text
    assert sign_in(Client(), NEW["password"], "admin").status_code == 302
    assert Client().get(printed, follow=True).status_code == 403


def test_changing_a_password_takes_the_current_one_or_a_fresh_link(ada):
    browser, by_link = Client(), Client()
    sign_in(browser)
    assert "is required" in browser.post("/account/", NEW).text
    assert "is wrong" in browser.post("/account/", {"current": "guess", **NEW}).text
    assert browser.post("/account/", {"current": PASSWORD, **NEW}).status_code == 302
    assert is_signed_in(browser)
    by_link.get(create_sign_in_path(ada), follow=True)
    assert by_link.post("/account/", {"password": PASSWORD, "again": PASSWORD}).status_code == 302
    assert not is_signed_in(browser)
    assert "Current password" in by_link.get("/account/").text


def test_a_preview_does_not_spend_a_link(ada):
    link, browser = create_sign_in_path(ada), Client()
    Client().head(link, follow=True)
    Client().get(Client().get(link).url)
    Client(headers={"User-Agent": "Slackbot-LinkExpanding 1.0"}).get(link, follow=True)
    Client(headers={"Sec-Purpose": "prefetch;prerender"}).get(link, follow=True)
    browser.get(link, follow=True)
    assert is_signed_in(browser)
    assert "has been used" in Client().get(link, follow=True).text


def test_curl_signs_in_and_two_servers_count_guesses_together(installation, tmp_path):
    def curl(*arguments):
        command = [program("curl"), "--silent", "--noproxy", "*", "-o", tmp_path / "page", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def guess(server):
        form = f"username=admin&password=guess&csrfmiddlewaretoken={'a' * 32}"
        return curl("-b", f"firstfault_csrf={'a' * 32}", "-d", form, "-w", "%{http_code}", f"{server.url}/sign-in/")

    servers = [installation.serve(), installation.serve()]
    reached = curl("-L", "-c", tmp_path / "jar", "-w", "%{url_effective}", servers[1].sign_in_link)
    assert "/p/default/" in reached
    with ThreadPoolExecutor(14) as pool:
        assert sorted(pool.map(guess, servers * 7)) == ["200"] * 10 + ["429"] * 4
