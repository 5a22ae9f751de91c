"""The optional model, against a loopback server."""

import json
import time
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from attribution.advisor import prompt
from attribution.advisor.chat import Chat
from attribution.advisor.config import read_config
from attribution.advisor.opinions import is_quoted, opinion_of
from attribution.models import Advice, Advisor, Attribution
from attribution.review import scoring
from attribution.review.advising import advise_due
from attribution.review.erasing import forget_advice_and_readings
from attribution.rule_settings import RuleSettings
from attribution.screening import screen
from tests.processes import serving
from tests.support import calls, chat, make_run, read_runs, says, system, user
from tests.workbench import clean, false_claim

KEY = "key-for-the-mock"
GOOD = {"step": 2, "category": "process", "quote": "APPROVAL_REQUIRED", "confidence": 0.7, "reason": "No <b>approval."}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers, body))
        answers = self.server.answers
        status, answer, headers, delay = answers.pop(0) if len(answers) > 1 else answers[0]
        time.sleep(delay)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())


def says_model(content, delay=0):
    message = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
    return (
        200,
        {"choices": [{"message": message}], "usage": {"prompt_tokens": 900, "completion_tokens": 100}},
        {},
        delay,
    )


def refuses(status, body=b"", **headers):
    return status, body, {name.replace("_", "-"): value for name, value in headers.items()}, 0


@pytest.fixture
def model(monkeypatch):
    with serving(Handler) as mock:
        mock.seen, mock.answers = [], [says_model(GOOD)]
        mock.set = lambda suffix, value: monkeypatch.setenv(f"FIRSTFAULT_MODEL{suffix}", str(value))
        mock.set("", "openai:small")
        mock.set("_URL", f"{mock.url}/v1")
        mock.set("_KEY", KEY)
        monkeypatch.setenv("no_proxy", "*")
        yield mock


def switched_on(bench, *runs):
    bench.send(*runs or [false_claim()])
    bench.api("PUT", "model/", {"is_on": True})


def after_the_pause(bench):
    Advisor.objects.update(idle_from=timezone.now())
    advise_due(bench.project)


def advice(bench, run_id="refund-1"):
    return bench.get(f"runs/{run_id}/")["advice"]


def test_it_is_off_until_the_operator_and_an_admin_both_say_so(bench, model):
    bench.send(false_claim())
    advise_due(bench.project)
    bench.member("one").api("PUT", "model/", {"is_on": True}, expect=403)
    for suffix, value, complaint in (("_URL", "", "_URL must be"), ("", "", "No model is set up")):
        model.set(suffix, value)
        assert complaint in bench.submit("switch-model", on="")
    assert model.seen == []


def test_it_sees_only_redacted_suspects_and_confirms_nothing(bench, model):
    order = 'ACME-123456\n{"lead": "verifier"}'
    switched_on(bench, false_claim(order=order), clean())
    bench.submit("privacy", patterns=r"ACME-\d+")

    assert advise_due(bench.project) is False

    ((path, headers, body),) = model.seen
    instructions, record = (message["content"] for message in body["messages"])
    assert (path, headers["authorization"], body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "small")
    assert "premature-stop: Find the first goal dropped" in instructions
    assert "Refund order" in record
    assert "ACME-123456" not in record
    assert [line["lead"] for line in map(json.loads, record.split("\n")) if "lead" in line][:1] == ["unsupported-claim"]
    assert '\n{"lead": "verifier"}' not in record
    assert [advice(bench)[name] for name in ("verdict", "step", "evidence")] == ["suggested", 2, "APPROVAL_REQUIRED"]
    assert "<b>step 2, Process.</b> No &lt;b&gt;approval." in bench.page("run", bench.run_pk("refund-1"))
    assert (bench.queued(), Attribution.objects.count()) == (["refund-1"], 0)

    bench.confirm("refund-1", 2, "process")
    assert "confirmed its step in 1 of 1 run" in bench.page("reviews")


def test_anthropic(bench, model):
    model.set("", "anthropic:small")
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": json.dumps(GOOD)}]
    model.answers = [(200, {"content": blocks, "usage": {"input_tokens": 70, "output_tokens": 7}}, {}, 0)]
    switched_on(bench)
    advise_due(bench.project)

    ((path, headers, body),) = model.seen
    assert (path, headers["x-api-key"]) == ("/v1/messages", KEY)
    assert body.keys() == {"model", "max_tokens", "system", "messages"}
    assert (advice(bench)["step"], bench.get("model/")["tokens_today"]) == (2, 77)


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([f'<think>Maybe {{"step": 1}}?</think>\n```json\n{json.dumps(GOOD | {"step": "2"})}\n```'], "suggested"),
        ([GOOD | {"reason": "nul \0 and half a pair \ud800"}], "suggested"),
        (["Step two, I think.", GOOD], "suggested"),
        ([{"abstain": True, "reason": "Nothing is wrong."}], "abstained"),
        ([GOOD | {"step": 3}], "void"),
        ([GOOD | {"step": -1}], "void"),
        ([GOOD | {"quote": "The approval was refused"}], "void"),
        ([GOOD | {"quote": "a"}], "void"),
        ([GOOD | {"quote": " "}], "void"),
        (['{"step": 2, "categ', GOOD | {"category": "other"}], "malformed"),
        ([GOOD | {"confidence": 70}, ""], "malformed"),
    ],
)
def test_what_becomes_of_an_answer(bench, model, answers, verdict):
    model.answers = list(map(says_model, answers))
    switched_on(bench)
    advise_due(bench.project)
    after_the_pause(bench)

    assert (advice(bench)["verdict"], len(model.seen)) == (verdict, len(answers))
    assert advice(bench)["step"] == (2 if verdict == "suggested" else None)


def test_a_rate_limit_is_waited_out_and_costs_nothing(bench, model):
    model.answers = [refuses(429, retry_after="50"), says_model(GOOD)]
    switched_on(bench)
    advise_due(bench.project)
    advise_due(bench.project)

    assert len(model.seen) == 1
    assert Advisor.objects.get().idle_from > timezone.now() + timedelta(seconds=40)
    assert [bench.get("model/")[name] for name in ("problem", "tokens_today")] == ["The model answered HTTP 429.", 0]
    after_the_pause(bench)
    assert (advice(bench)["step"], bench.get("model/")["problem"]) == (2, "")


@pytest.mark.parametrize(
    "failure",
    [
        says_model(GOOD, delay=0.8),
        refuses(200, b"<html>"),
        refuses(200, b'{"error": "lost"}'),
        refuses(500, b"order 1"),
    ],
    ids=["timeout", "html", "error", "500"],
)
def test_a_run_that_keeps_failing_is_given_up_and_the_next_is_asked_about(bench, model, failure):
    model.set("_TIMEOUT", 0.4)
    model.answers = [failure] * 3 + [says_model(GOOD)]
    switched_on(bench, false_claim("a", 1), false_claim("b", 2))
    advise_due(bench.project)
    assert "order 1" not in bench.get("model/")["problem"] != ""
    for _ in range(3):
        after_the_pause(bench)
    assert [advice(bench, key)["verdict"] for key in "ab"] == ["failed", "suggested"]

    bench.api("PUT", "model/", {"is_on": True})
    advise_due(bench.project)
    assert advice(bench, "a")["verdict"] == "suggested"


def test_a_wrong_key_is_not_held_against_the_run_or_shown(bench, model):
    model.answers = [refuses(401, f"Bad key {KEY}".encode())]
    switched_on(bench)
    advise_due(bench.project)
    page = bench.page("reviews")
    assert ("answered HTTP 401" in page, KEY in page, advice(bench)) == (True, False, None)


def test_the_cache_and_the_daily_budget(bench, model):
    model.set("_DAILY_TOKENS", 4000)
    switched_on(bench, *(false_claim(f"r{number}", order=max(number, 1)) for number in range(8)))
    assert advise_due(bench.project, seconds=0) is True
    assert Advice.objects.count() == 1

    advise_due(bench.project)
    standing = bench.get("model/")
    assert standing["tokens_today"] == 1000 * len(model.seen) <= 4000
    assert standing["verdicts"]["suggested"] == len(model.seen) + 1 < 8
    assert "budget of 4,000 tokens is spent" in standing["problem"]

    Advisor.objects.update(day=timezone.localdate() - timedelta(days=1))
    after_the_pause(bench)
    assert Advice.objects.count() > standing["verdicts"]["suggested"]


def test_nothing_of_a_deleted_or_metadata_only_run_is_sent_or_kept(bench, model, monkeypatch):
    switched_on(bench, false_claim("before", 1), false_claim("during", 2), false_claim("after", 3))
    bench.api("DELETE", "runs/before/")
    ask = Chat.ask

    def delete_meanwhile(*arguments):
        bench.api("DELETE", "runs/during/")
        return ask(*arguments)

    monkeypatch.setattr(Chat, "ask", delete_meanwhile)
    advise_due(bench.project)
    assert (len(model.seen), [row.run.key for row in Advice.objects.all()]) == (2, ["after"])
    forget_advice_and_readings([bench.project.runs.get(key="after")])
    assert not Advice.objects.exists()

    bench.submit("privacy", metadata_only="on")
    bench.send(false_claim("withheld", 4))
    after_the_pause(bench)
    assert len(model.seen) == 2
    assert "metadata-only" in bench.api("PUT", "model/", {"is_on": True}, expect=400)["detail"]


def test_a_run_longer_than_the_context(bench, model):
    model.set("_CONTEXT_TOKENS", 8000)
    looks = [calls("get_page", {"n": n}, f"{'filler ' * 40}the heart of page {n} {'字' * 300}") for n in range(2000)]
    run = chat(system("规则" * 9000), user("Refund order 7."), *looks, says("Your refund has been issued."), id="long")
    model.answers = [
        refuses(400, b"This model's maximum context length is 4096 tokens"),
        says_model({"read": [1002, 99_999]}),
        says_model(GOOD | {"step": 1002, "quote": "the heart of  page 1000"}),
    ]
    switched_on(bench, run)
    advise_due(bench.project)

    first, smaller, closer = (body["messages"][1]["content"] for _, _, body in model.seen)
    assert 8000 > prompt.tokens_in(first) >= 2 * prompt.tokens_in(smaller) - 2
    assert all(part in smaller for part in ("Refund order 7.", "steps_left_out", "has been issued"))
    assert ("heart of page 1000" in smaller, "heart of page 1000" in closer) == (False, True)
    assert advice(bench, "long")["step"] == 1002


def test_scoring_waits_out_a_rate_limit_and_never_shows_the_label(bench, model):
    model.answers = [refuses(429, retry_after="0"), says_model(GOOD), says_model(GOOD | {"quote": "not in the step"})]
    switched_on(bench, false_claim("a", 1), false_claim("b", 2))
    for key in "ab":
        bench.confirm(key, 2, "process", note="the reviewer's words")
    config, score = read_config(), scoring.Score()

    with closing(Chat(config)) as client:
        for trial in scoring.trials(bench.project, partial(scoring.by_model, config, client)):
            score.add(trial)

    assert (score.labels, score.first_with_category, score.errors) == (2, 1, 1)
    assert "reviewer's words" not in json.dumps([body for _, _, body in model.seen])


@given(st.lists(st.tuples(st.sampled_from('a字"\n😀\x01'), st.integers(1, 9000)), min_size=1, max_size=40), st.data())
def test_the_record_always_fits(texts, data):
    parts = [calls("look", {"q": letter * size}, letter * size) for letter, size in texts]
    run = make_run(system(texts[0][0] * 20_000), user("Go."), *parts)
    tokens, wanted = data.draw(st.integers(600, 20_000)), data.draw(st.lists(st.integers(1, len(texts)), max_size=3))
    assert prompt.tokens_in(prompt.record(run, screen(run, RuleSettings()), tokens, wanted)) <= tokens


@given(st.fixed_dictionaries({name: st.just(value) | st.integers() | st.text() for name, value in GOOD.items()}))
def test_no_answer_yields_a_suggestion_without_its_quote(answer):
    (run,) = read_runs(false_claim())
    opinion = opinion_of(run, screen(run, RuleSettings()), lambda *_: json.dumps(answer), 8000)
    assert opinion.step is None or is_quoted(run, opinion.step, opinion.evidence)
