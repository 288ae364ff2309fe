"""Long text is searched a stretch at a time, and is masked just as short text is."""

import json

import pytest

from hilbot.core.masking import MASK, data, mask, mask_arguments, mask_text, names, shapes, text
from hilbot.core.masking.patterns import STRETCH, matches
from tests.text import masking_table

SECRETS = [
    "xoxb-" + "1234567890-abcdefghij",
    "-----BEGIN PRIVATE KEY-----\n" + ("QUJD" * 16 + "\n") * 3 + "-----END PRIVATE KEY-----",
    "postgres://app:hunter22@db/prod",
    "db_password = 'hunter22'",
    "mysql -u root \\\n -phunter22 shop",
    "curl -u bob:hunter22 https://example.com; redis-cli -a hunter23",
    "security add-generic-password -w hunter22",
    "requirepass hunter22",
    "redis-server --masterauth hunter22",
    "machine ftp.example.com login bob\n password hunter22",
    "echo bob:hunter22 | chpasswd",
    "echo hunter22 | docker login -u bob --password-stdin",
    "/report.pdf?sig=" + "a1B2" * 8,
    "Uid=bob;Pwd=hunter22",
    "<password>hunter22</password>",
    "The password is hunter22",
    "smtp.login('bob', 'hunter22')",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_masked_wherever_a_stretch_ends(secret):
    assert MASK in (masked := mask_text(secret))
    for before in (0, 1, 2, 7, len(secret) - 1, len(secret)):
        start, end = "\n" * (STRETCH - before), "\n" * len(secret) * 2 + "done"
        assert mask_text(start + secret + end) == start + masked + end


@pytest.mark.parametrize("padding", ["", "\n" * STRETCH], ids=["short", "long"])
@pytest.mark.parametrize(
    "lead",
    ["THE PASSWORD \u0130S", "the password \u0131s", "S\u0130GNTOOL sign /p", "\u017fchtas\u212as /rp"],
)
def test_a_hint_ignores_case_as_its_pattern_does(padding, lead):
    assert mask_text(f"{padding}{lead} hunter22") == f"{padding}{lead} {MASK}"


@pytest.mark.parametrize("joint", ["\n", " ", " İ" * 50 + "\r\n"], ids=["lines", "one line", "wide"])
def test_a_lead_is_found_by_its_hints_wherever_a_whole_search_finds_it(joint):
    values = [masking_table.real(row["value"]) for row in masking_table.ROWS]
    lines = [each if isinstance(each, str) else json.dumps(each) for each in values]
    whole = joint.join([*lines, *SECRETS])

    for hints, pattern in [*shapes._AFTER_A_LEAD.items(), (shapes._TOKEN_HINTS, shapes._TOKEN)]:
        found = [each.span() for each in matches(pattern, whole, hints)]
        assert found, hints
        assert found == [each.span() for each in pattern.finditer(whole)]
    hinted, every = matches(text._PAIR, whole, names.NAME_HINTS), text._PAIR.finditer(whole)
    assert [each.span() for each in filter(text._names_a_secret, hinted)] == [
        each.span() for each in filter(text._names_a_secret, every)
    ]


def test_the_labelled_table_is_masked_alike_in_long_text():
    values = (masking_table.real(row["value"]) for row in masking_table.ROWS)
    padding = "\n" * STRETCH

    for each in (value for value in values if isinstance(value, str)):
        assert mask_text(f"{padding}{each}") == padding + mask_text(each)


@pytest.mark.parametrize(
    "start",
    [
        *("xoxb-", "xoxe.xoxp-", "xapp-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"),
        *("sk-", "sk_live_", "rk_test_", "whsec_", "AIza", "ya29.", "hf_", "npm_", "gsk_", "pypi-Ag", "hvs."),
        *(
            "hvb.",
            "dckr_pat_",
            r"hf\_",
            r"sk\_live\_",
            f"SG.{'A1' * 11}.",
            "eyJA1A1A1A1.A1A1A1A1.",
            "AKIA",
            "ASIA",
        ),
    ],
)
def test_each_kind_of_token_has_a_hint(start):
    token = start + "Z9" * (8 if start.endswith("IA") else 16)

    assert mask_text(token) == MASK
    assert mask_text("\n" * STRETCH + token) == "\n" * STRETCH + MASK


def test_each_program_is_found_by_each_of_its_names():
    for program in shapes._PROGRAMS:
        for name in program.names:
            assert program in shapes._named_in(f"{' ' * (STRETCH - 5)}/bin/{name} x"), name


def test_a_long_text_with_no_secret_is_searched_once(monkeypatch):
    searched, search = [], text._masked
    monkeypatch.setattr(text, "_masked", lambda *given: searched.append(given) or search(*given))
    monkeypatch.setattr(text, "_found_clean", set())
    monkeypatch.setattr(text, "_MOST_REMEMBERED", 2)
    clean = [f"{word} " * STRETCH for word in ("one", "two", "three")]

    for each in clean:
        assert mask_text(each) == mask_text(each) == each
    for _ in range(2):
        assert mask_text(clean[0] + "token=hunter22").endswith(MASK)

    assert len(searched) == 5
    assert len(text._found_clean) <= 2


def test_only_the_parts_of_arguments_that_hold_a_secret_are_copied(monkeypatch):
    monkeypatch.setattr(data, "_MOST_REMEMBERED", 2)
    arguments = {"rows": [{"id": 1, "tags": []}], "login": [{"password": 1234}]}

    masked = mask_arguments(arguments)

    assert masked["rows"] is arguments["rows"]
    assert (masked["login"], arguments["login"]) == ([{"password": MASK}], [{"password": 1234}])
    assert mask(arguments)["rows"] is not arguments["rows"]
