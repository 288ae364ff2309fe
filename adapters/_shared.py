"""What adapters share: an install hint, runs and keys, and the words that a model is told."""

import asyncio
import copy
import json
from collections.abc import Awaitable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import ValidationError

from hilbot import (
    ApprovalDenied,
    ApprovalUsed,
    Decision,
    InvalidRequest,
    Pending,
    RunStopped,
    SlackHandler,
    run_context,
    with_files,
)

from ._plain import digest as digest
from ._plain import name_from as name_from
from ._plain import with_people_notes

T = TypeVar("T")


@contextmanager
def needs_extra(extra: str, *packages: str) -> Iterator[None]:
    """Put this around a framework's imports. `packages` are its own names, as pip knows them."""
    try:
        yield
    except ImportError as error:  # Also a release that is too old to have a name.
        raise type(error)(
            f"This adapter needs hilbot's {extra!r} extra ({error}). Run `pip install '.[{extra}]'` in the "
            f"hilbot checkout, or `pip install --upgrade {' '.join(packages)}`.",
            name=error.name,
        ) from error


def check_handler(handler: object) -> None:
    if not isinstance(handler, SlackHandler):
        raise InvalidRequest(f"This adapter needs a SlackHandler, not a {type(handler).__name__}.")


def without_notes(handler: SlackHandler) -> SlackHandler:
    """For a path that cannot tell the model anything. People's notes wait for one that can."""
    quiet = copy.copy(handler)
    quiet.takes_notes = False
    return quiet


def unless_stopped(decision: Decision[T]) -> Decision[T]:
    """A stop ends the framework's run. Told of it as of any refusal, a model would try something else."""
    if decision.source == "stop":
        raise RunStopped(decision.comment or "")
    return decision


def names_its_run(handler: SlackHandler) -> bool:
    """Whether the user has chosen the run, on the handler or with `run_context`."""
    return handler.for_run(digest(handler.run_id)).run_id == handler.run_id


@contextmanager
def in_run(handler: SlackHandler, framework_id: object) -> Iterator[None]:
    """Put the block in the framework's run, so that what its tools ask shares the thread."""
    if framework_id is None or names_its_run(handler):
        yield
    else:
        with run_context(name_from(framework_id)):
            yield


async def all_of(waits: Iterable[Awaitable[T]]) -> list[T]:
    """`gather`, except that a failure stops the rest. A task group would wrap the error in a group."""
    tasks = [asyncio.ensure_future(wait) for wait in waits]
    try:
        return await asyncio.gather(*tasks)
    except Pending:
        await asyncio.wait(tasks)  # Each of the others must get its card too, and none of them waits.
        errors = [error for task in tasks if (error := task.exception())]
        raise next((error for error in errors if not isinstance(error, Pending)), errors[0]) from None
    finally:
        for task in tasks:
            task.cancel()


def with_defaults(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, and the defaults that the tool will fill in, so that the card shows the whole call.

    Args:
        arguments: What the model gave.
        schema: The tool's JSON Schema.
    """
    properties = schema.get("properties") or {}
    left_out = {name: entry for name, entry in properties.items() if name not in arguments}
    defaults = {
        name: entry["default"]
        for name, entry in left_out.items()
        if isinstance(entry, dict) and "default" in entry
    }
    return {**arguments, **defaults}


def changes(proposed: Mapping[str, Any], decision: Decision[Any]) -> dict[str, Any]:
    """The arguments that a person edited."""
    if not decision.edited:
        return {}
    return {
        name: value
        for name, value in (decision.arguments or {}).items()
        # As text, since Python takes 1 and True to be equal.
        if name not in proposed or repr(proposed[name]) != repr(value)
    }


def findings(error: ValidationError) -> str:
    """What a validator refused, without the values, which may be secret."""
    found = [(".".join(map(str, entry["loc"])), entry["msg"]) for entry in error.errors()]
    return "; ".join(f"{place}: {message}" if place else message for place, message in found)


async def human_input(handler: SlackHandler, prompt: Any, choices: Any, key: str | None = None) -> str:
    """The result of a `human_input` tool. A stop or a setup error is raised, since no model can fix it.

    Args:
        handler: The handler that asks in Slack.
        prompt: The question, as the model gave it. The model is told what is wrong with a bad one.
        choices: The answers to pick from, or None.
        key: Names the question in its run.
    """
    try:
        decision = await handler.ask(prompt, choices, key=key)
    except InvalidRequest as error:
        return f"Nobody was asked. {error}"
    return await answer_for_model(decision) if decision.outcome == "answered" else why_no_answer(decision)


async def answer_for_model(decision: Decision[Any]) -> str:
    """A question's answer, with the files and notes that came with it."""
    return with_notes(await with_files(str(decision.value), decision.attachments), decision)


def with_notes(text: str, decision: Decision[Any]) -> str:
    """`text`, and then what people have told the run with `tell:`."""
    return with_people_notes(text, decision.notes)


def why_stopped(stop: RunStopped) -> str:
    """For a model whose run hilbot cannot end."""
    return f"{stop}\nDo not try again or work around it. End your turn now."


def why_not_run(action: str, refusal: Decision[Any] | ApprovalDenied) -> str:
    """Tell the model why a call did not run, given the decision or the error that `authorize` raised."""
    if isinstance(refusal, ApprovalUsed):
        return (
            f"{action} was not run again: this call was approved and started earlier, and an approval is "
            "used once. Do not repeat it. Its result is not available here."
        )
    if isinstance(refusal, ApprovalDenied):
        if refusal.decision.approved:  # The arguments changed while it waited, as the error says.
            return str(refusal)
        refusal = refusal.decision
    if refusal.source == "stop":
        return f"{action} did not run. {why_stopped(RunStopped(refusal.comment or ''))}"
    return with_notes("\n".join(filter(None, [_outcome_for_model(action, refusal), refusal.advice])), refusal)


def _outcome_for_model(action: str, refusal: Decision[Any]) -> str:
    if refusal.outcome == "timed_out":
        return f"{action} did not run: the request for approval timed out. Nobody answered it either way."
    if refusal.outcome == "withdrawn":
        return f"{action} did not run: the request for approval was withdrawn before anybody decided."
    if refusal.source == "rule":
        return f"{action} did not run: the operator's rule “{refusal.rule}” denies it. {refusal.comment}"
    note = f" Their note: {refusal.comment}" if refusal.comment else ""
    return f"{action} did not run: a person rejected it.{note}"


def why_no_answer(decision: Decision[Any]) -> str:
    """Tell the model that its question timed out or was withdrawn."""
    if decision.outcome == "timed_out":
        words = "Human input request timed out. Nobody answered, so this is neither a yes nor a no."
        return with_notes(words, decision)
    return "Human input request was withdrawn before anybody answered."


def approval_note(action: str, decision: Decision[Any]) -> str:
    """Tell the model what its approvers wrote. It is empty if they wrote nothing."""
    note = decision.comment if decision.by else None  # A rule or a grant is no person.
    return with_notes(f"A person approved {action}. Their note: {note}" if note else "", decision)


def approval_notice(action: str, proposed: Mapping[str, Any], decision: Decision[Any]) -> str:
    """Tell the model of any edit and any note."""
    edit = edit_notice(action, proposed, decision) if decision.edited else ""
    return "\n".join(filter(None, [edit, approval_note(action, decision)]))


def edit_notice(action: str, proposed: Mapping[str, Any], decision: Decision[Any]) -> str:
    """Tell the model about an edit, or it would assume that the call ran with the `proposed` arguments."""
    edits = json.dumps(changes(proposed, decision), ensure_ascii=False, default=str)
    return f"A person edited this call before approving it. {action} was called with these changes: {edits}"
