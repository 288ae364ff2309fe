"""The supervisor commands that run in the agent's process: retry, store and tool calls."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...core.errors import InvalidRequest
from ...core.masking import MASK, is_secret_name
from ...core.replies import Command, help_text, match_name
from ...core.tool_arguments import read_arguments
from ...core.wire import MAX_TEXT_BYTES
from ..approval.values import as_text, error_text, fit_for_record
from ..attachment import Attachment
from ..blocking import call_off_loop
from ..files import takes_attachments, with_files
from .tools import as_tool, by_name

MAX_STORE_KEYS = 200
_MISSING = object()


@dataclass(frozen=True)
class Work:
    """What a command came to. `result` is masked and for people. `output` is a retry's real text."""

    result: str
    succeeded: bool = True
    output: str | None = None


@dataclass(frozen=True)
class Progress:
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

    async def run(self, command: Command, progress: Progress, files: Sequence[Attachment] = ()) -> Work:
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
        self, typed_name: str, feedback: str, progress: Progress, files: Sequence[Attachment]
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

    def _prompt(self, feedback: str, progress: Progress) -> str:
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
