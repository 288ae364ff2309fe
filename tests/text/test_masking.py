from pathlib import Path

import pytest

from hilbot.core.masking import MASK, is_secret_name, mask, mask_text, names_of_secrets, visible
from tests.text import masking_table
from tests.text.samples import TOKEN

BODY = "a1B2" * 9
PREFIXES = "xoxb- xapp- ghp_ github_pat_ glpat- sk- sk-ant-api03- sk_live_ whsec_ AIza ya29. hf_ npm_ pypi-Ag"
TOKENS = [prefix + BODY for prefix in PREFIXES.split()] + ["AKIA" + "A1" * 8, f"eyJ{BODY}.{BODY}.{BODY}"]


@pytest.mark.parametrize("token", TOKENS)
def test_well_known_tokens_are_masked(token):
    assert mask_text(f"use {token} now") == f"use {MASK} now"


@pytest.mark.parametrize(
    "before", ["", "(", "'", "x=", "語", "a\\n", "a\\t", "x%3D", "\x1b[32m", "\x1b[0;1m"]
)
def test_a_token_is_found_after_punctuation_and_escapes(before):
    assert mask_text(before + TOKEN) == before + MASK


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password={}", "hunter2"),
        ("export DB_PASSWORD='{}'", "swordfish"),
        ("password: {}", "swordfish"),
        ("**Password:** {}", "hunter2"),
        ('{{"apiKey": "{}"}}', "abc"),
        ('{{\\"token\\": \\"{}\\"}}', "abc"),
        ("a=1\\ntoken={}", "abc123"),
        ("mysql --password {} shop", "hunter2"),
        ("deploy --password {} --force", "swordfish"),
        ("gpg --passphrase {} a.gpg", "swordfish"),
        ("mount -t cifs //s/a /m -o user=bob,pass={},rw", "hunter2"),
        ("https://a.example/?access_token={}&page=2", "abc123"),
        ("postgres://app:{}@db.example/shop", "p@ss:word"),
        ("Authorization: Bearer {}", BODY),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("https://hooks.slack.com/services/{}", f"T1/B1/{BODY}"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", f"{BODY}\n{BODY}\nAb=="),
        *[
            (command, "Tr0ub4dor!")
            for command in [
                "net user bob {} /add",
                "net user /add bob {}",
                "dsadd user CN=bob -pwd {}",
                "vncpasswd <<< {}",
                'NET USER "Bob B" {}',
                r"net use Z: \\srv\share /user:CORP\bob {} /persistent:no",
                r"net use \\srv\share {} /user:bob",
                "snmpwalk -v2c -c {} 10.0.0.1 system",
                "snmpget -v3 -a SHA -A {0} -x AES -X {0} sw1",
                "cqlsh db1 -u cassandra -p {} -e 'DROP TABLE t'",
                "ssh-keygen -p -P {0} -N '{0}' -f id_rsa",
                "plink -pw {} bob@host",
                "cmdkey /add:srv /user:bob /pass:{}",
                "ConvertTo-SecureString '{}' -AsPlainText",
                "security unlock-keychain -p {} login.keychain",
                "wpa_passphrase Office {}",
                "http -a bob:{} DELETE a.example/x",
            ]
        ],
        # The approver must still see what runs after the secret.
        ("password={};rm -rf /", "x"),
        ("password={} rm -rf /", "x"),
        ("password={}|sh", "x"),
        ("password={}$(reboot)", "x"),
        ("password={}`reboot`", "x"),
        ("SET password='{}' WHERE 1=1", "x"),
        ("-----BEGIN PRIVATE KEY-----\n{}\nrm -rf /\n-----END PRIVATE KEY-----", BODY),
    ],
)
def test_the_secret_alone_is_masked(template, secret):
    assert mask_text(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "Reset the password for Bob",
        "The token: which one?",
        "max_tokens=100",
        "Give --password or --key",
        "use_password=yes",
        "password=$DB_PASSWORD",
        "password=$(cat key)",
        "password= rm -rf /",
        "token = os.environ['TOKEN']",
        "secret=/etc/app/key",
        "curl -d token=@/etc/hosts",
        "task-list-for-the-quarter-2030",
        "sk-learn-is-a-library-for-python",
        "the bearer of bad news",
        "https://a.example:8080/path",
    ],
)
def test_what_is_no_secret_stays_readable(text):
    assert mask_text(text) == text


def test_names_are_judged_by_their_words():
    secret = "password dbPassword PGPASSWORD X-Api-Key client_secret GITHUB_TOKEN Cookie openai_key password2"
    plain = "key max_tokens page_token token_count has_password secretary secret_name primary_key passport"

    assert [name for name in f"{secret} {plain}".split() if is_secret_name(name)] == secret.split()


@pytest.mark.parametrize(
    ("value", "masked"),
    [
        ({"password": 1234, "user": "bob"}, {"password": MASK, "user": "bob"}),
        ({"a": [{"credentials": {"b": ["c"]}}]}, {"a": [{"credentials": {"b": [MASK]}}]}),
        ({"password": None, "secret": False, "token": ""}, {"password": None, "secret": False, "token": ""}),
        ([{"name": "DB_PASSWORD", "value": "x"}], [{"name": "DB_PASSWORD", "value": MASK}]),
        ([{"name": "REGION", "value": "eu"}], [{"name": "REGION", "value": "eu"}]),
        (["mysql", "--password", "hunter2", "shop1"], ["mysql", "--password", MASK, "shop1"]),
        (["sh", "--password", "x; reboot"], ["sh", "--password", "x; reboot"]),
        (["mysql", "--password", "--force"], ["mysql", "--password", "--force"]),
    ],
)
def test_values_are_masked_by_the_name_that_they_are_under(value, masked):
    assert mask(value) == masked


@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_the_manual_states_the_errors_on_the_labelled_table(half):
    counts = " | ".join(f"{len(wrong)} of {among}" for wrong, among in masking_table.errors(half).values())

    assert (
        f"| {half.capitalize()} | {counts} |" in (Path(__file__).parents[2] / "docs/arguments.md").read_text()
    )


def test_masking_again_changes_nothing():
    for value in (masking_table.real(row["value"]) for row in masking_table.ROWS):
        assert mask(mask(value)) == mask(value)


@pytest.mark.parametrize(
    "text",
    [
        'mysql -e "SELECT 1 -price"',
        "mysql shop; ls -pla",
        "net user bob /delete",
        "net user bob * /add",
        r"net use \\srv\share /delete",
        "ssh-keygen -N '' -f id_rsa",
        "psexec -u bob cmd -p 80",
        "find / -name mysql -print",
        "curl -u a:$(reboot) x",
    ],
)
def test_a_programs_flag_hides_nothing_outside_its_own_arguments(text):
    assert mask_text(text) == text


def test_a_long_value_under_a_secrets_name_is_never_spared():
    assert mask({"token": "/etc/" + "a" * 400}) == {"token": MASK}


@pytest.mark.parametrize(
    ("action", "value", "is_a_name"),
    [
        ("delete_secret", "billing", True),
        ("vault.deleteSecrets", ["billing", "smtp"], True),
        ("put_secret", "billing", False),
        ("delete_secret", "9f86d081884c7d65", False),
    ],
)
def test_an_action_that_needs_no_value_shows_its_secrets_name(action, value, is_a_name):
    assert names_of_secrets(action, {"secret": value, "password": "billing"}) == ["secret"] * is_a_name


def test_masking_names_loses_no_member():
    masked = mask({f"{MASK} (2)": 0, f"{MASK} (3)": 1, TOKEN: 2, f"{TOKEN}x": 3})

    assert list(masked.values()) == [0, 1, 2, 3]
    assert TOKEN not in str(masked)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\u202eb", r"a\u202eb"),
        ("a\u200b\u200d\u00adb", r"a\u200b\u200d\u00adb"),
        ("a\u00a0b\u3164\u2800", r"a\u00a0b\u3164\u2800"),
        ("a\r\x1b\x00", r"a\u000d\u001b\u0000"),
        ("a\U000e0041\U0001d159", r"a\U000e0041\U0001d159"),
        ("\ud800", r"\ud800"),
        ("é 語 😀\n\t", "é 語 😀\n\t"),
    ],
)
def test_invisible_characters_are_written_out(text, shown):
    assert visible(text) == shown
