"""The supervisor's commands that run in the agent's process, and the tools and agents that they call."""

import functools
import inspect
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any

from ...core.errors import InvalidRequest
from ...core.masking import MASK, is_secret_name, mask_text
from ...core.people import Who
from ...core.replies import Command, help_text, match_name
from ...core.tool_arguments import read_arguments
from ...core.wire import MAX_TEXT_BYTES
from ..blocking import call_off_loop
from ..files import Attachment, takes_attachments, with_files
from ..values import as_text, error_text, fit_for_record

log = logging.getLogger("hilbot")


# The supervisor's tools and agents, in whatever shape they were given.

_JSON_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
_ANY_ARGUMENTS = inspect.signature(lambda *args, **kwargs: None)


def by_name(given: Iterable[Any] | Mapping[str, Any] | None, what: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        if not all(isinstance(name, str) and name.strip() for name in given):
            raise InvalidRequest(f"The keys of {what} are the names that people type. Make each a string.")
        return dict(given)
    if given is not None and (isinstance(given, str) or not isinstance(given, Iterable)):
        raise InvalidRequest(f"{what} is a {type(given).__name__}. Give a list, or a mapping by name.")
    named: dict[str, Any] = {}
    for item in given or ():
        source = item.func if isinstance(item, functools.partial) else item
        name = getattr(source, "name", None) or getattr(source, "__name__", None)
        if not isinstance(name, str) or name == "<lambda>":
            raise InvalidRequest(f'One of the {what} has no name. Pass {what}={{"name": callable}}.')
        if name in named:
            raise InvalidRequest(f'Two {what} are named {name!r}. Pass {what}={{"name": callable}}.')
        named[name] = item
    return named


@dataclass(frozen=True)
class Tool:
    call: Callable[..., Any]
    signature: Signature

    @property
    def usage(self) -> str:
        """The parameters, as `(a, b=1)`."""
        plain = [
            parameter.replace(annotation=Parameter.empty, default=_shown_default(parameter))
            for parameter in self.signature.parameters.values()
        ]
        return mask_text(str(Signature(plain)))


class _Verbatim(str):
    __repr__ = str.__str__


def _shown_default(parameter: Parameter) -> object:
    default = parameter.default
    if default is Parameter.empty or default is None:
        return default
    if is_secret_name(parameter.name):
        return _Verbatim(MASK)
    return _Verbatim(as_text(repr(default)) if isinstance(default, str | int | float) else "…")


def as_tool(name: str, given: Any) -> Tool:
    """From a callable, or from an object with `execute(**kwargs)`, `ainvoke(dict)` or `run(**kwargs)`."""
    if hasattr(given, "ainvoke") and isinstance(getattr(given, "args", None), dict):
        required = [key for key, schema in given.args.items() if "default" not in schema]
        return _from_schema(lambda **kwargs: given.ainvoke(kwargs), given.args, required)
    candidates = (getattr(given, "execute", None), getattr(given, "run", None), given)
    call = next(filter(callable, candidates), None)
    if call is None:
        raise InvalidRequest(
            f"The tool {name!r} cannot be called. Give a function, or an object with execute()."
        )
    definition = given.definition() if callable(getattr(given, "definition", None)) else given
    schema = getattr(definition, "parameters", None)
    if isinstance(schema, dict) and "properties" in schema:
        return _from_schema(call, schema["properties"], schema.get("required", []))
    return Tool(call, _signature_of(call))


def _signature_of(function: Callable[..., Any]) -> Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except (NameError, AttributeError, TypeError, SyntaxError):  # Annotations that are not for Python.
        return inspect.signature(function)
    except ValueError:  # Some built-ins have none.
        return _ANY_ARGUMENTS


def _from_schema(call: Callable[..., Any], properties: dict[str, Any], required: list[str]) -> Tool:
    try:
        signature = Signature(
            [
                Parameter(
                    name,
                    Parameter.POSITIONAL_OR_KEYWORD,
                    default=Parameter.empty if name in required else properties[name].get("default"),
                    annotation=_JSON_TYPES.get(str(properties[name].get("type")), Parameter.empty),
                )
                for name in sorted(properties, key=lambda name: name not in required)
            ]
        )
    except ValueError:  # A name, such as "from", that no Python parameter can have.
        return Tool(call, _signature_of(call))
    return Tool(lambda *args, **kwargs: call(**signature.bind(*args, **kwargs).arguments), signature)


# The supervisor commands that run in the agent's process: retry, store and tool calls.

MAX_STORE_KEYS = 200
_MISSING = object()


@dataclass(frozen=True)
class Work:
    """What a command came to. `result` is masked and for people. `output` is a retry's real text."""

    result: str
    succeeded: bool = True
    output: str | None = None


@dataclass(frozen=True)
class ReviewState:
    """Where a review stands: its task, its current output, and the commands that came before."""

    task: str
    output: str
    earlier: Sequence[Command]


def _failed(why: str) -> Work:
    return Work(fit_for_record(why), succeeded=False)


class CommandRunner:
    def __init__(
        self,
        tools: Iterable[Any] | Mapping[str, Any] | None,
        agents: Iterable[Any] | Mapping[str, Any] | None,
        store: Any,
        keep_feedback: bool,
    ) -> None:
        self._keep_feedback = keep_feedback
        self._tools = {name: as_tool(name, tool) for name, tool in by_name(tools, "tools").items()}
        self._agents = by_name(agents, "agents")
        self._store = store
        for name, agent in self._agents.items():
            if not callable(agent):
                raise InvalidRequest(f"The agent {name!r} cannot be called. Give a function of the prompt.")
        if not (store is None or isinstance(store, Mapping) or callable(getattr(store, "read", None))):
            raise InvalidRequest("The store cannot be read. Give a mapping, or an object with read(key).")
        self.agent_names = list(self._agents)
        self.tool_usages = {name: tool.usage for name, tool in self._tools.items()}

    @property
    def help(self) -> str:
        return help_text(self.agent_names, self.tool_usages, self._store is not None)

    async def store_keys(self) -> list[str] | None:
        """Keys to suggest. Those that are not listed can be read all the same."""
        if self._store is None:
            return None
        if not callable(getattr(self._store, "keys", None)):
            return []
        keys = list(await call_off_loop(self._store.keys))
        return [as_text(key) for key in keys[:MAX_STORE_KEYS] if isinstance(key, str)]

    async def run(self, command: Command, progress: ReviewState, files: Sequence[Attachment] = ()) -> Work:
        """A failure is a result like any other: the person reads it and decides what comes next."""
        try:
            if command.kind == "retry":
                return await self._retry(command.agent or "", command.feedback or "", progress, files)
            if command.kind == "store":
                return await self._read(command.key or "")
            return await self._call(command.tool or "", command.arguments or "")
        except Exception as error:
            subject = {"retry": command.agent, "store": "The store"}.get(command.kind, command.tool)
            return _failed(f"{subject} failed with {error_text(error)}")

    async def _retry(
        self, typed_name: str, feedback: str, progress: ReviewState, files: Sequence[Attachment]
    ) -> Work:
        name, feedback = self._addressed(typed_name, feedback)
        if name is None:
            for meant in sorted(self._agents, key=len, reverse=True):
                if typed_name.lower().startswith(f"{meant.lower()} "):
                    rest = ": ".join(filter(None, [typed_name[len(meant) :].strip(), feedback]))
                    return _failed(f"Put a colon after the agent's name: `retry {meant}: {rest}`.")
            known = (
                f"Name one of: {', '.join(self._agents)}." if self._agents else "None can be retried here."
            )
            return _failed(f"No single agent is named {typed_name!r}. {known}")
        agent, prompt = self._agents[name], self._prompt(feedback, progress)
        if files and takes_attachments(agent):
            returned = await call_off_loop(agent, prompt, attachments=tuple(files))
        else:
            returned = await call_off_loop(agent, await with_files(prompt, files))
        if returned is None:
            return _failed(f"{name} returned nothing, so the output stays as it was.")
        output = as_text(returned)
        if (size := len(output.encode())) > MAX_TEXT_BYTES:
            return _failed(
                f"{name} returned {size:,} bytes, and the limit is 1 MB. The output stays as it was."
            )
        return Work(fit_for_record(as_text(returned, masked=True)), output=output)

    def _prompt(self, feedback: str, progress: ReviewState) -> str:
        parts = [progress.task]
        if self._keep_feedback:
            if progress.output != progress.task:
                parts.append(f"Current output:\n{progress.output}")
            retries = (each for each in progress.earlier if each.kind == "retry")
            addressed = (self._addressed(each.agent or "", each.feedback or "") for each in retries)
            # Feedback for a mistyped name reached nobody, and its writer was told so.
            if earlier := [f"- {text}" for name, text in addressed if name and text]:
                parts.append("\n".join(["Earlier feedback:", *earlier]))
        return "\n\n".join([*parts, f"Feedback: {feedback}"] if feedback else parts)

    def _addressed(self, typed_name: str, feedback: str) -> tuple[str | None, str]:
        """The agent and its feedback. A name such as `llama3:8b` runs on past the command's first colon."""
        pieces = [typed_name, *feedback.split(":")]
        most = max((name.count(":") + 1 for name in self._agents), default=0)
        for length in range(most, 0, -1):
            if name := match_name(":".join(pieces[:length]), self.agent_names):
                return name, ":".join(pieces[length:]).strip()
        return None, feedback

    async def _read(self, key: str) -> Work:
        if self._store is None:
            return _failed("This supervisor has no store.")
        value = _MISSING
        if isinstance(self._store, Mapping):
            value = await call_off_loop(
                self._store.get, key, _MISSING
            )  # Indexing would add to a defaultdict.
        else:
            with suppress(KeyError):
                read = await call_off_loop(self._store.read, key)
                value = _MISSING if read is None else read
        if value is _MISSING:
            return _failed(f"The store has nothing under the key {key!r}.")
        return Work(MASK if is_secret_name(key) else fit_for_record(as_text(value, masked=True)))

    async def _call(self, name: str, typed_arguments: str) -> Work:
        tool = self._tools[name]
        try:
            args, kwargs = read_arguments(typed_arguments, tool.signature)
        except ValueError as error:
            return _failed(f"{name}{tool.usage} was not called. {error}")
        return Work(fit_for_record(as_text(await call_off_loop(tool.call, *args, **kwargs), masked=True)))


# What one call of `supervise` works with, wherever the person is.

EventListener = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Review:
    name: str
    run_id: str
    output: str
    task: str
    timeout: float | None
    default: str | None
    runner: CommandRunner
    on_event: EventListener | None

    async def emit(
        self, kind: str, command: str, result: str, *, person: Who | None = None, timed_out: bool = False
    ) -> None:
        if self.on_event is None:
            return
        event = {
            "type": "HIL_DECISION",
            "agent_name": self.name,
            "kind": kind,
            "command": mask_text(command),
            "result": mask_text(result),
            "run_id": self.run_id,
            "person": person and person.model_dump(),
            "timed_out": timed_out,
        }
        try:
            if inspect.isawaitable(pending := self.on_event(event)):
                await pending
        except Exception:
            # The command has happened. A listener's fault must not lose the person's decision.
            log.exception("on_event failed for a %s command of run %s", kind, self.run_id)
