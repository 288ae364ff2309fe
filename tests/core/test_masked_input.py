import pytest

from hilbot.core import sealing
from hilbot.core.files import mask_file
from hilbot.core.kinds import Form, FormField, Question, Supervision
from hilbot.core.masked_input import mask_options, mask_schema
from hilbot.core.results import CommandEntry, Ending
from hilbot.core.sealing import seal, unsealed
from tests.text.samples import ALICE, TOKEN, request

OTHER = TOKEN[:-4] + "z9Y8"


def given_back(sent, ending=None, pepper=b"pepper", **state):
    stored = sent.with_masks()
    sealed = seal(sent.returned(), stored.returned(), b"pepper")
    assert "ghp_" not in stored.model_dump_json() + repr(sealed)
    return unsealed(
        request(stored, ending=ending and Ending(at=1, **ending), **state).state(), sealed, pepper
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
def test_a_text_file_changes_only_at_its_secrets(encoding):
    assert mask_file(f"é\r\n{TOKEN}\n".encode(encoding)) == "é\r\n[masked]\n".encode(encoding)


@pytest.mark.parametrize("start", [b"\x89PNG\0", b"%PDF-1.4", b"\xff\xfe\0\xd8"])
def test_any_other_file_stays_whole(start):
    assert mask_file(content := start + b" password=hunter2 ") == content


def test_masked_options_differ_from_all_others():
    options = [TOKEN, "[masked]", OTHER, 3, {"password": "x"}]
    assert mask_options(options) == ["[masked] (2)", "[masked]", "[masked] (3)", 3, '{"password":"[masked]"}']


def test_a_schema_keeps_its_rules_and_offers_no_mask():
    password = {"type": "string", "pattern": "^password=x"}
    sent = {
        "password": password | {"default": "hunter2"},
        "a": {"anyOf": [{"enum": [1, TOKEN]}, {"const": TOKEN}]},
    }
    masked = {"password": password | {"default": "[masked]"}, "a": {"anyOf": [{"enum": [1]}, {"not": {}}]}}
    assert mask_schema({"properties": sent}) == {"properties": masked}


def test_several_options_come_back_real():
    field = FormField(name="a", label="A", type="choice", many=True, options=[TOKEN, OTHER, "c"])
    ending = {"outcome": "answered", "value": {"a": ["[masked] (2)", "c"]}}
    assert given_back(Form(prompt="Which?", fields=[field]), ending).decision.value == {"a": [OTHER, "c"]}


@pytest.mark.parametrize(
    ("text", "by", "value"),
    [("continue", ALICE, TOKEN), ("continue: [masked]", None, OTHER), ("continue: mine", ALICE, "mine")],
)
def test_a_review_ends_with_the_real_output_or_default(text, by, value):
    result = text.partition(": ")[2] or "[masked]"
    command = CommandEntry(number=1, kind="continue", text=text, by=by, status="done", result=result)
    review = Supervision(output=TOKEN, default=f"continue: {OTHER}")
    assert (
        given_back(review, {"outcome": "answered", "value": result}, commands=[command]).decision.value
        == value
    )


def test_a_mask_never_passes_for_the_answer_after_the_slack_token_changed():
    question = Question(prompt="Which?", choices=[TOKEN, "none"])
    lost = given_back(question, {"outcome": "answered", "value": "[masked]"}, b"new").decision
    assert (lost.outcome, lost.value, "Slack token has changed" in lost.comment) == ("withdrawn", None, True)
    assert given_back(question, {"outcome": "answered", "value": "none"}, b"new").decision.value == "none"
    assert given_back(Supervision(output=TOKEN), None, b"new").output == "[masked]"


def test_a_form_with_no_secret_field_keeps_its_answer_and_its_key():
    form = Form(
        prompt="Who?", fields=[FormField(name="a", label="A", type="text")], correction={"errors": {}}
    )
    stored = request(form, ending=Ending(outcome="answered", at=1, value={"a": "Ada"}))
    assert not sealing.remove_answers(stored)
    assert (stored.ending.value, stored.secrets_removed) == ({"a": "Ada"}, False)
