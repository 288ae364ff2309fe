"""Branches of the core that other tests reach only in another process, or not at all."""

import pickle
from datetime import UTC, datetime

import pytest

from hilbot import ApprovalDenied, Decision, InvalidRequest, Pending
from hilbot.core import lifecycle
from hilbot.core.actions import Answer
from hilbot.core.calls import Call
from hilbot.core.change import STALE, TOO_SOON
from hilbot.core.durations import read_duration
from hilbot.core.forms import edit_fields, read_values
from hilbot.core.kinds import Approval, Form, FormField, Question
from hilbot.core.masking import mask_text
from hilbot.core.protocol import NewRequest
from hilbot.core.reply_targets import Reading
from hilbot.core.results import Claim, Result
from hilbot.core.rulings import review_edit
from hilbot.core.wire import checked
from hilbot.policy_file import read_policy_file
from tests.core.scene import ANN, APPROVAL, CHOICE, FORM, OPENED, act, outcome, run, shown, typed


def decision(kind, **details):
    return Decision(kind=kind, outcome="answered", decided_at=datetime.now(UTC), request_id="r1", **details)


def test_only_the_decision_on_an_approval_is_true_or_false():
    with pytest.raises(TypeError, match="not true or false"):
        bool(decision("question", value="no"))


def test_a_decision_keeps_its_values_out_of_logs():
    assert "hunter2" not in repr(decision("form", value="hunter2", arguments={"a": "hunter2"}))


def test_a_denial_keeps_its_decision_through_a_pickle():
    denial = ApprovalDenied("No.", decision("approval"))

    assert pickle.loads(pickle.dumps(denial)).decision == denial.decision


@pytest.mark.parametrize(("typed", "seconds"), [("90", 90), (" 1.5 H", 5400), ("2 weeks", 1_209_600)])
def test_a_duration_is_read_as_people_type_it(typed, seconds):
    assert read_duration(typed, "wait") == seconds


def test_what_is_no_duration_names_the_fix():
    with pytest.raises(InvalidRequest, match=r"wait is 'soon'\. Write a number"):
        read_duration("soon", "wait")


def test_only_approvals_and_commands_can_be_claimed():
    with pytest.raises(InvalidRequest, match="Only an approved request"):
        run(lifecycle.claim, shown(CHOICE), Claim(token="some-token"))
    with pytest.raises(InvalidRequest, match="has not claimed"):
        run(lifecycle.report, shown(CHOICE), Result(token="some-token", status="failed"))


def test_an_answer_to_another_revision_is_refused():
    request = shown(CHOICE)

    assert STALE in act(request, ANN, Answer("eu"), revision=2).notice
    assert TOO_SOON in act(request, ANN, Answer("eu"), revision=None).notice
    assert outcome(request) == "open"


def test_talk_after_a_form_has_ended_is_left_alone():
    assert typed("yes", shown(FORM, closed=OPENED + 1), at=OPENED + 9) == Reading()


def test_a_secret_default_stays_out_of_the_audit():
    form = Form(
        prompt="Log in", fields=[FormField(name="pin", label="PIN", type="text", secret=True, initial="1")]
    )

    assert form.for_audit()["fields"][0]["initial"] == "[masked]"


def test_a_value_that_does_not_fit_its_format_is_edited_as_text():
    approval = Approval(action="book", arguments={"day": "soon"}, formats={"day": "date"}, editable=True)

    assert [field.type for field in edit_fields(shown(approval))] == ["text"]


def test_a_single_field_takes_one_value():
    assert read_values(FORM.fields, {"name": ["Ann", "Bob"]}) == ({}, {"name": "Give one value."})


def test_a_setting_is_no_secret():
    assert mask_text("password=false") == "password=false"


def test_a_request_is_limited_in_all():
    with pytest.raises(InvalidRequest, match="over 4 MB"):
        checked(NewRequest, content=Question(prompt="Which?", choices=[c * 900_000 for c in "abcde"]))


def test_an_edit_cannot_move_a_call_under_a_policy_that_needs_a_requester():
    rules = read_policy_file('[[policy]]\nname = "large"\nrequire_requester = true').rulebook
    request = shown(APPROVAL)
    matches = rules.match(Call(APPROVAL, "C1", None, "local", "run-1", None))

    assert "needs a run with a requester" in review_edit(request, matches).refusal


def test_a_whole_or_fractional_number_is_edited_as_a_number():
    schema = {"properties": {"days": {"anyOf": [{"type": "integer"}, {"type": "number"}]}}}
    request = shown(APPROVAL.model_copy(update={"argument_schema": schema}))

    assert [field.type for field in edit_fields(request)] == ["text", "number"]


def test_errors_say_what_to_do():
    assert "request r1 yet. Make the same call again" in str(Pending("r1"))
