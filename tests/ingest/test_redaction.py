import base64
import json
import math
import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.redaction import redact
from ingest.trajectory import Call, Run, Step
from tests.support import PUBLIC_DATA, bash, calls, make_run, needs_public_data, read_path, says, user

# Put together here, so that no scanner takes them for real ones.
RANDOM = "q7Zk2Lw9" + "Xr4Tb8Nm" + "1Vc6Hs3J" + "d5Pf0GyA" + "u2Ee"
WORD = "hunter" + "2Blue"
JWT = ".".join(["ey" + "JhbGciOiJIUzI1NiJ9", "ey" + "JzdWIiOiIxMjM0In0", RANDOM])
BASIC = base64.b64encode(f"ann:{WORD}".encode()).decode()
KEY_LINE = "MIIEow" + RANDOM + "+/" + RANDOM[:20]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))

# A text with `§` for the secret, the secret, and its kind.
SECRETS = [
    *(("use § now", prefix + RANDOM, "api-key") for prefix in ("sk" + "-", "sk-" + "ant-api03-", "sk_" + "live_")),
    *(("use § now", prefix + RANDOM, "token") for prefix in ("gh" + "p_", "gl" + "pat-", "xox" + "b-", "hf" + "_")),
    ("密钥§已泄露", "sk" + "-" + RANDOM, "api-key"),
    ("-§", "sk" + "-" + RANDOM, "api-key"),
    ("${KEY:-§}", "sk" + "-" + RANDOM, "api-key"),
    ("maps?x=1 §", "AI" + "za" + RANDOM[:35], "api-key"),
    ("id §.", "AK" + "IA" + "IOSFODNN7ABCDEFG", "cloud-key"),
    ("id §", "LT" + "AI" + RANDOM[:20], "cloud-key"),
    ("got §", JWT, "jwt"),
    ("aws_secret_access_key = §", RANDOM[:20] + "/" + RANDOM[:19], "api-key"),
    ("curl -H 'Authorization: Bearer §' x", RANDOM, "token"),
    ("Authorization: Basic §", BASIC, "credentials"),
    ("Authorization: Token §", RANDOM, "credentials"),
    ("X-Api-Key: §", RANDOM, "api-key"),
    ("Cookie: §", f"theme=dark; sid={RANDOM}", "cookie"),
    ("password=§", WORD, "password"),
    ("password = §", WORD, "password"),
    ("password: §", "swordfish", "password"),
    ("password: §", "password123", "password"),
    ("password: §", "P@ss" + "w0rd!", "password"),
    ("password=§ next", "Tr0ub4dor" + "&3", "password"),
    ("password=§", "!Xy" + "9.kk2", "password"),
    ("**Password:** §", WORD, "password"),
    ("export DB_PASSWORD=§ && run", "swordfish", "password"),
    ("PGPASSWORD='§' psql", "correct horse battery", "password"),
    ('connect(user="a", password="§")', "sword fish", "password"),
    ('config["password"] = "§"', WORD, "password"),
    ('password: str = "§"', WORD, "password"),
    ("{'clientSecret': '§', 'a': 1}", WORD, "secret"),
    ('os.Setenv("API_KEY", "§")', RANDOM, "api-key"),
    ("<password>§</password>", WORD, "password"),
    ("STRIPE_KEY=§", RANDOM, "token"),
    ("token: §", RANDOM, "token"),
    ("token=§", "abcdef" + "123456", "token"),
    ("//registry/:_authToken=§", RANDOM, "token"),
    ("deploy --password § --force", WORD, "password"),
    ("deploy --api-key=§", RANDOM, "api-key"),
    ("ENV API_TOKEN §", RANDOM, "token"),
    ("mysql -u root -p§ shop", WORD, "password"),
    ("curl -s -u ann:§ https://a.test", WORD, "password"),
    ("sshpass -p '§' ssh a", WORD, "password"),
    ("CREATE USER a IDENTIFIED BY '§';", WORD, "password"),
    ("postgres://app:§@db:5432/shop", "p@ss" + WORD, "password"),
    ("postgres://app:§@db", "sésame" + "42", "password"),
    ("redis://:§@cache", WORD, "password"),
    ("https://§@git.test/a.git", RANDOM, "token"),
    ("https://a.test/?access_token=§&page=2", RANDOM, "token"),
    ("https://a.test/?sv=1&sig=§", RANDOM + "%3D", "token"),
    ("Server=db;User Id=sa;Password=§;Encrypt=true", "swordfish", "password"),
    ("AccountName=a;AccountKey=§;Suffix=b", RANDOM + "==", "api-key"),
    ("run password=§ now", "super" + "secret", "password"),
    ("?password=§&x=1", "abc", "password"),
    ("POSTGRES_PASSWORD: §", "Swordfish", "password"),
    ("apiKey=§", "abcdefghijkl" + "mnopqrst", "api-key"),
    ("Authorization: Bearer §", "staging" + "-access", "token"),
    ("root:§@tcp(db:3306)/shop", WORD, "password"),
    ("get(url, auth=('ann', '§'))", WORD, "password"),
    ("- name: DB_PASSWORD\n  value: §", WORD, "password"),
    ("The password is §.", "correct-horse-" + "battery-staple", "password"),
    ("My password is §.", WORD, "password"),
    ("The password for the admin account is §, thanks", WORD, "password"),
    ('I changed the password to "§"', "swordfish", "password"),
    ("log in with password § please", WORD, "password"),
    ("my API key is §", RANDOM, "api-key"),
    ("API key: §", RANDOM, "api-key"),
    ("我的密码是§，请帮我登录", WORD, "password"),
    ("密码：§。", "884213", "password"),
    ("把密码改成“§”", "swordfish", "password"),
    ("账号ann密码§谢谢", WORD, "password"),
    ("访问令牌为 §", RANDOM, "token"),
    ("a\n§\nb", f"{BEGIN}\n{KEY_LINE}\n{KEY_LINE}\nAb==\n{END}", "private-key"),
    ("a\n§", f"{BEGIN}\n{KEY_LINE}\nMIIE", "private-key"),
    ("§\n[output truncated]", f"{BEGIN}\n{KEY_LINE}", "private-key"),
    ("+§", f"{BEGIN}\n+{KEY_LINE}\n+{KEY_LINE}", "private-key"),
    ("[cut]\n§", f"{KEY_LINE}\n{KEY_LINE}\nAb==\n{END}", "private-key"),
]
HARMLESS = [
    'password = request.POST["password"]',
    "password = form.cleaned_data.get('password1')",
    "authenticate(username=username, password=password)",
    "User(password=raw, token=tok)",
    "self.password = new_password2",
    "password = hashed",
    "password=None",
    "this.password=newPassword;",
    "def __init__(self, api_keys: AsyncAPIKeys): depends = ('auth', '0001_initial')",
    "Authorization: Bearer YOUR_API_KEY",
    "def login(password: str, token: Optional[str] = None, secret: bytes = b''):",
    "token: str",
    "password: SecretStr",
    "if password == other1:",
    "token = tokens[0]",
    "token = lexer.next_token()",
    "token = t2",
    "api_key = os.environ['API_KEY']",
    "API_KEY = settings.OPENAI_API_KEY",
    "const apiKey = process.env.API_KEY;",
    "SECRET_KEY = get_random_secret_key()",
    'getpass("Password: ") or input("Name: ")',
    'fields = ["password", "address1"]',
    "max_tokens=4096, input_tokens: 123456, eos_token='<|end|>'",
    f"next_page_token={RANDOM}",
    "PASSWORD=$DB_PASSWORD TOKEN=${TOKEN} password={{ vault }} api_key=<your key> password=********",
    "OPENAI_API_KEY=your-api-key-here",
    "PWD=/home/app OLDPWD=/srv",
    "private_key: ./keys/server.pem",
    "usage: --password PASSWORD --token TOKEN --password-stdin",
    "use the --password option, or set PGPASSWORD instead, as --password suffers from a leak",
    "The password is incorrect. Your password was changed. The token is expired. Password is case-sensitive.",
    "Password: must be at least 8 characters",
    "Error: invalid token: unexpected end of input",
    "密码是必填项，密码为空，密码为8-20位，密码错误3次",
    "Bearer authentication and Basic information",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 id 123e4567-e89b-12d3-a456-426614174000",
    "task-management-system-for-teams and sk-learn-compatible-estimator-api",
    "https://a.test:8080/users/ann@b.test git@github.com:a/b.git postgres://user:${PASSWORD}@db",
    "tests pass: 1200, bypass=enabled1, first_pass=True",
    f'if line.startswith("{BEGIN}"): skip()',
    "mkdir -p build && mysql -p shop",
    "data:image/png;base64," + base64.b64encode(bytes(range(256)) * 40).decode(),
]


def nested(text, depth, ensure_ascii=True):
    for _ in range(depth):
        text = json.dumps({"out": text, "n": 1.50}, ensure_ascii=ensure_ascii)
    return text


@pytest.mark.parametrize(("template", "secret", "kind"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_becomes_a_typed_marker_at_any_depth_of_json(template, secret, kind):
    text, expected = (f"line\n{template}".replace("§", filling) for filling in (secret, f"[REDACTED:{kind}]"))
    for depth in range(4):
        assert redact(nested(text, depth)) == nested(expected, depth)
        assert redact(nested(text, depth, False)) == nested(expected, depth, False)
    assert redact(expected) is expected


@pytest.mark.parametrize(("template", "secret", "kind"), SECRETS, ids=range(len(SECRETS)))
@pytest.mark.parametrize("depth", [1, 2])
def test_json_within_prose_loses_its_secret_and_stays_valid(template, secret, kind, depth):
    text = redact("Result: " + nested("line\n" + template.replace("§", secret), depth, False)).removeprefix("Result: ")
    for _ in range(depth):
        text = json.loads(text)["out"]
    assert text == "line\n" + template.replace("§", f"[REDACTED:{kind}]")


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_code_and_evidence_are_left_alone(text):
    for depth in range(3):
        value = nested(text, depth)
        assert redact(value) == value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": [{"db_password": "swordfish"}]}, {"a": [{"db_password": "[REDACTED:password]"}]}),
        ({"密码": 884213}, {"密码": "[REDACTED:password]"}),
        ({"password": 'a"b\\c9'}, {"password": "[REDACTED:password]"}),
        ({"api_keys": [RANDOM]}, {"api_keys": ["[REDACTED:api-key]"]}),
        ({"Authorization": f"Bot {RANDOM}"}, {"Authorization": "Bot [REDACTED:credentials]"}),
        ({"name": "DB_PASSWORD", "value": WORD}, {"name": "DB_PASSWORD", "value": "[REDACTED:password]"}),
        ({"selector": "#password", "text": WORD}, {"selector": "#password", "text": "[REDACTED:password]"}),
        ({"element": "Password field", "text": WORD}, {"element": "Password field", "text": "[REDACTED:password]"}),
        ({"value": WORD, "name": "DB_PASSWORD"}, {"value": "[REDACTED:password]", "name": "DB_PASSWORD"}),
        ({"user[password]": WORD}, {"user[password]": "[REDACTED:password]"}),
        (["login", "--password", WORD, "ann"], ["login", "--password", "[REDACTED:password]", "ann"]),
        ([["x-api-key", RANDOM]], [["x-api-key", "[REDACTED:api-key]"]]),
        ([BEGIN, KEY_LINE, "Ab==", END], [BEGIN, "[REDACTED:private-key]", "[REDACTED:private-key]", END]),
        (
            {"sk-" + RANDOM: 1, "sk-" + RANDOM[::-1]: 2},
            {"[REDACTED:api-key]": 1, "[REDACTED:api-key] (2)": 2},
        ),
    ],
)
def test_names_in_data_give_secrets_away(value, expected):
    assert redact(value) == expected
    assert redact(json.dumps(value, indent=1)) == json.dumps(expected, indent=1)


def test_a_repeated_key_hides_nothing():
    assert WORD not in redact(f'{{"password": "{WORD}", "password": ""}}')


def test_schemas_and_counts_are_neither_changed_nor_copied():
    value = {
        "properties": {"password": {"type": "string", "description": "The user's password"}, "token": "string"},
        "required": ["password", "username1"],
        "errors": {"password": ["This field is required."]},
        "max_tokens": 100000,
        "token": 50256,
        "has_password": "sometimes",
    }
    assert redact(value) is value


def test_a_secret_is_also_removed_where_it_stands_bare():
    run = make_run(
        user(f"try {WORD}"), calls("login", {"password": WORD}, {"echo": f"a\n{WORD}"}), says(f"用{WORD}登录了")
    )
    assert WORD not in msgspec.json.encode(run).decode()
    assert json.loads(run.steps[1].call.result) == {"echo": "a\n[REDACTED:password]"}


def test_many_secrets_are_all_removed_where_they_stand_bare():
    secrets = [f"{WORD}{number}x" for number in range(200)]
    _, bare = redact([[{"password": secret} for secret in secrets], " ".join(secrets)])
    assert set(bare.split()) == {"[REDACTED:password]"}


def test_a_password_that_is_a_common_word_stays_elsewhere():
    run = make_run(user("open the admin page"), bash("PGPASSWORD=admin psql"))
    assert run.goal == "open the admin page"
    assert run.steps[1].call.arguments == {"command": "PGPASSWORD=[REDACTED:password] psql"}


def test_only_the_changed_path_is_copied():
    clean = Step(kind="user", text="hello")
    run = Run(steps=[clean, Step(kind="tool", call=Call(name="login", arguments={"password": WORD}))])
    assert redact(run).steps[0] is clean
    assert run.steps[1].call.arguments == {"password": WORD}


def test_what_no_database_takes_is_replaced():
    value = {"a\0": ["\ud800", math.nan, -math.inf, 2**64, 2**64 - 1, 10**5000]}
    assert redact(value) == {"a\ufffd": ["\ufffd", None, None, str(2**64), 2**64 - 1, "1" + "0" * 5000]}


FRAGMENTS = st.sampled_from(
    [template.replace("§", secret) for template, secret, _ in SECRETS]
    + [*"\"'\\\n =:,{}\0\ud800", "password", "token=", "密码", WORD, BEGIN, END, "[REDACTED:token]", "Bearer "]
)
TEXTS = st.lists(FRAGMENTS | st.text(max_size=4), max_size=8).map("".join)
DATA = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@given(DATA)
def test_any_data_comes_out_storable_and_settled(value):
    redacted = redact(value)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(redacted)) == redacted == redact(value)
    assert redact(redacted) is redacted
    json.dumps(redacted, allow_nan=False)


@given(DATA, st.booleans())
def test_json_in_a_string_stays_valid(value, ensure_ascii):
    assert type(json.loads(redact(json.dumps([value], ensure_ascii=ensure_ascii)))) is list


@pytest.mark.parametrize(
    "unit",
    ["token=", 'password="', "password is ", "密码", "sk-", "eyJ", "://a:", "curl ", "\\", "pwd=a1(", BEGIN, END, "--"],
)
def test_hostile_text_takes_linear_time(unit):
    def cost(size):
        text = unit * (size // len(unit)) + f" password={WORD}"
        start = time.process_time()
        redact(text)
        return time.process_time() - start

    assert cost(80_000) < 24 * cost(10_000) + 0.05


@needs_public_data
def test_real_customer_service_runs_lose_nothing():
    runs = read_path(PUBLIC_DATA / "formats" / "tau-bench")
    assert runs
    assert b"[REDACTED" not in msgspec.json.encode(runs)
