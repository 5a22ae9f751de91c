"""The workbench in Simplified Chinese, and the catalogue behind it."""

import gettext
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
from django.test import Client

from attribution.categories import CATEGORIES
from firstfault.locale.terms import OUR_APPS
from tests.support import ROOT, chat, says, user
from tests.workbench import clean, false_claim, run_nights, tampering
from workspace.permissions import Permission

PO = Path("firstfault/locale/zh_Hans/LC_MESSAGES/django.po")
MO = ROOT / PO.with_suffix(".mo")
CHINESE = "zh-CN,zh;q=0.9,en;q=0.8"
PLACEHOLDER = re.compile(r"%\(\w+\)s|%%s|\{[^{}]*\}|<[^<>]+>")
VERBATIM = re.compile(r"<(pre|code|kbd|samp|textarea|script)\b.*?</\1>", re.S)
SPOKEN_ATTRIBUTE = re.compile(r' (?:aria-label|placeholder|title|alt|data-(?:upload|hint|chosen|quoted-from))="(.*?)"')
TEMPLATE_CODE = re.compile(r"{% blocktranslate.*?endblocktranslate %}|{% block layout %}[\w-]+|{%.*?%}|{{.*?}}", re.S)
NAMES = {"Firstfault", "JSON", "Webhook", "https://"}
needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")


def catalogue(path):
    with path.open("rb") as compiled:
        entries = gettext.GNUTranslations(compiled)._catalog
    return {key if isinstance(key, str) else key[0]: text for key, text in entries.items() if key}


def english_in(html):
    """What a person reads or hears, where it has Latin words and no Chinese."""
    html = VERBATIM.sub("\n", html)
    pieces = [*SPOKEN_ATTRIBUTE.findall(html), *re.split(r"<[^>]*>|\n", html)]
    pieces = {unescape(piece).strip(" ·") for piece in pieces}
    return {piece for piece in pieces if re.search("[A-Za-z]{2}", piece) and not re.search("[一-鿿]", piece)} - NAMES


@pytest.fixture
def chinese(bench):
    bench.browser.defaults["HTTP_ACCEPT_LANGUAGE"] = CHINESE
    return bench


@needs_gettext
def test_the_catalogue_has_every_marked_string_and_is_compiled(tmp_path):
    for folder in ("templates", *OUR_APPS):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", "static"))
    subprocess.run([sys.executable, "-m", "firstfault.locale.extracting"], cwd=tmp_path, check=True)

    for state in ("--untranslated", "--only-fuzzy"):
        lacking = subprocess.check_output(["msgattrib", state, tmp_path / PO], encoding="utf-8")
        assert not lacking, f"Run `make messages`, and translate these:\n{lacking}"
    subprocess.run(["msgfmt", "--check-format", "-o", tmp_path / "fresh.mo", tmp_path / PO], check=True)
    assert catalogue(MO) == catalogue(tmp_path / "fresh.mo"), "Run `make messages`."


def test_a_translation_has_the_placeholders_and_markup_of_its_source():
    for source, text in catalogue(MO).items():
        assert sorted(PLACEHOLDER.findall(text)) == sorted(PLACEHOLDER.findall(source)), source
        # A template's translation is not escaped, and may stand in an attribute.
        assert text.count('"') == source.count('"'), source


def test_the_categories_have_the_names_that_records_use():
    assert all(catalogue(MO)[category.name] == category.chinese for category in CATEGORIES.values())


def test_no_template_has_unmarked_words():
    unmarked = {
        (path.name, words)
        for path in (ROOT / "templates").rglob("*.html")
        for words in english_in(TEMPLATE_CODE.sub(" ", path.read_text(encoding="utf-8")))
    }
    assert not unmarked


def test_the_pages_show_none_of_the_products_own_english(chinese):
    bench, project = chinese, chinese.project
    bench.send(false_claim(version="v1"), false_claim("refund-2", 7, version="v2"), tampering(), clean())
    review = bench.confirm("refund-1", 3, "misreport", layer="prompt")
    bench.submit("draft-case", review["id"])
    run_nights()
    before, now = (
        bench.api("POST", "results/", {"agent_version": version, "results": [{"id": "a", "verdict": verdict}]})["id"]
        for version, verdict in (("v1", "pass"), ("v2", "fail"))
    )
    decision = bench.api("POST", "gates/", {"results": now, "baseline": before})["id"]
    watch = bench.api("POST", "watches/", {"version": "v2", "baseline": "v1", "share": 50, "hours": 24})["id"]
    case, cluster = project.cases.get().pk, project.clusters.first().pk
    plain = "overview overview-runs queue runs reviews rules clusters nightly-job cases export import-cases results"
    plain += " gate never-passed drill canary imports members tokens privacy audit"
    pages = [
        *((name,) for name in plain.split()),
        *((name, bench.run_pk(key)) for name in ("run", "delete-run") for key in ("refund-1", "cart-1")),
        *(("case", case), ("case-version", case, 1), ("cluster", cluster), ("import", project.imports.first().pk)),
        *(("result-set", now), ("gate-decision", decision), ("watch", watch)),
    ]
    # A token's scopes are shown as the API spells them.
    translated = {source for source, text in catalogue(MO).items() if source != text} - set(Permission.values)

    for page in pages:
        html = bench.page(*page)
        assert '<html lang="zh-hans">' in html
        # Argument names come from the run.
        english = english_in(re.sub(r"<i\b.*?</i>", "", html))
        assert not english & translated, page
        assert {words for words in english if re.fullmatch("[A-Z][a-z]+", words)} <= {"Agent", "English", "Shop"}, page
        assert "Misreport" not in html, page


def test_a_link_switches_the_language_and_keeps_the_place(db):
    browser = Client(headers={"Accept-Language": CHINESE})
    assert 'href="?next=%2Fx&amp;language=en"' in browser.get("/sign-in/?next=/x").text
    assert "用户名或密码不正确" in browser.post("/sign-in/", {"username": "ada", "password": "wrong"}).text

    assert browser.get("/sign-in/?next=/x&language=en").url == "/sign-in/?next=%2Fx"
    page = browser.get("/sign-in/?language=klingon").text
    assert all(words in page for words in ('<html lang="en">', "Sign in", "简体中文"))


def test_a_refusal_is_chinese_on_a_page_and_english_in_the_api(chinese):
    given = {"version": "v1", "baseline": "v1", "share": 50, "hours": 24}
    assert "基线版本不能与灰度版本相同" in chinese.submit("canary", **given)
    for body, said in ((given, "The baseline must be another version"), ({}, "This field is required")):
        assert said in chinese.request("POST", "/api/watches/", body, **{"Accept-Language": CHINESE}).text


def test_a_watch_started_in_chinese_reads_in_either_language(chinese):
    page = chinese.submit("canary", version="v2", baseline="v1", share=50, hours=24)
    watch = chinese.project.watches.get().pk
    assert "没有需要监测的关键用例" in page
    assert "There is no critical case to watch for" in chinese.member("ada").page("watch", watch)
    assert chinese.request("GET", f"/api/watches/{watch}/").text.isascii()


def test_a_runs_own_words_are_neither_translated_nor_trusted(chinese):
    chinese.send(chat(user("Queue"), says("<b>100%(s)s</b>"), id="<i>Cases</i>", family="Rules", outcome="failed"))
    for page in (chinese.page("queue"), chinese.page("run", chinese.run_pk("<i>Cases</i>"))):
        assert all(words in page for words in (">Queue<", "&lt;i&gt;Cases&lt;/i&gt;", "Rules"))
        assert "<i>Cases" not in page
        assert "<b>100%" not in page


def test_long_numbers_are_grouped_in_text_and_plain_in_forms(chinese):
    chinese.send(chat(*(user("再试一次"), says("好的")) * 600, id="long", outcome="failed"))
    page = chinese.page("run", chinese.run_pk("long"))
    assert all(words in page for words in ("1,200 步", 'max="1200"', 'data-steps="1200"', 'value="0.9"'))
