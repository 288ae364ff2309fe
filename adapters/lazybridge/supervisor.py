"""hilbot's supervisor as a lazybridge engine.

lazybridge's own prints to stdout and gives `ainput_fn` a bare cue, so it cannot be pointed at Slack.
"""

import asyncio
import hashlib
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from inspect import isawaitable, signature
from typing import Any

from lazybridge import Agent, Envelope, EventType, Memory, Session, Tool
from lazybridge.engines.base import resolve_agent_name
from lazybridge.envelope import EnvelopeMetadata
from lazybridge.tools import build_tool_map

from hilbot import HumanInputHandler, InvalidRequest, SlackHandler, Supervisor, mask_secrets

from .._shared import digest, name_from
from .exporter import decided_in_slack


class SupervisorEngine:
    """An engine in which a person reviews the previous step's output before the pipeline goes on.

    Args:
        tools: Tools that the person may call.
        agents: Agents that the person may retry, by name.
        store: A store whose keys the person may read.
        input_fn: A function that takes a prompt and returns a command, to use in place of Slack.
        ainput_fn: The same as `input_fn`, but async.
        timeout: How long to wait for a command, in seconds or as a timedelta.
        default: The command to run on a time-out.
        handler: Where to ask. With no handler and no input function, it asks in `HILBOT_CHANNEL`.
        key: With a handler that names its run, a restarted pipeline that reaches this step with the same
            output rejoins its card, or takes the decision that was made there.
        keep_feedback: A retried agent also gets the current output, and all feedback so far.

    Example:
        supervisor = Agent(engine=SupervisorEngine(agents=[researcher]), name="supervisor")
    """

    def __init__(
        self,
        *,
        tools: Iterable[Any] | None = None,
        agents: Iterable[Any] | None = None,
        store: Any = None,
        input_fn: Callable[[str], str] | None = None,
        ainput_fn: Callable[[str], Awaitable[str]] | None = None,
        timeout: float | timedelta | None = None,
        default: str | None = None,
        handler: HumanInputHandler | None = None,
        key: str | None = None,
        keep_feedback: bool = False,
    ) -> None:
        self.timeout = timeout
        self.default = default
        self._tools = build_tool_map(list(tools or ()), collision_policy="replace")
        self._agents = _by_name(agents or ())
        self._handler = handler
        self._has_input_function = bool(input_fn or ainput_fn)
        self._key = key
        self._supervisor = partial(
            Supervisor, store=store, input_fn=input_fn, ainput_fn=ainput_fn, keep_feedback=keep_feedback
        )
        # A bad argument should fail here, and not after the steps before this one have been paid for.
        self._supervisor(agents=self._agents, timeout=timeout, handler=handler)

    async def run(
        self,
        env: Envelope[Any],
        *,
        tools: list[Tool],
        output_type: type,
        memory: Memory | None,
        session: Session | None,
        store: Any = None,
        plan_state: Any = None,
    ) -> Envelope[Any]:
        """Have a person review `env`, and return the accepted output. `Agent` calls this.

        A `stop` or a time-out returns an error envelope, at which a chain or a plan halts.
        """
        metadata = EnvelopeMetadata(run_id=str(uuid.uuid4()))
        started = time.monotonic()
        try:
            result = Envelope[Any](payload=await self._supervise(env, tools, memory, session, metadata))
        except Exception as error:
            result = Envelope.error_envelope(error)
        metadata.latency_ms = (time.monotonic() - started) * 1000
        return result.model_copy(update={"task": env.task, "context": env.context, "metadata": metadata})

    async def stream(
        self,
        env: Envelope[Any],
        *,
        tools: list[Tool],
        output_type: type,
        memory: Memory | None,
        session: Session | None,
    ) -> AsyncIterator[str]:
        """Have a person review `env`, and yield the accepted output in one piece. `Agent` calls this.

        A `stop` or a time-out raises, since an empty stream would look like an empty output.
        """
        yield await self._supervise(env, tools, memory, session, EnvelopeMetadata(run_id=str(uuid.uuid4())))

    async def _supervise(
        self,
        env: Envelope[Any],
        tools: list[Tool],
        memory: Memory | None,
        session: Session | None,
        metadata: EnvelopeMetadata,
    ) -> str:
        name, handler = resolve_agent_name(self, "supervisor"), self._handler_for(session)

        def emit(event_type: EventType, **payload: Any) -> None:
            if session is not None:
                session.emit(event_type, {"agent_name": name, **payload}, run_id=metadata.run_id)

        def on_event(event: dict[str, Any]) -> None:
            token = decided_in_slack.set(isinstance(handler, SlackHandler))
            try:
                fields = ("kind", "command", "result", "person", "timed_out")
                emit(EventType.HIL_DECISION, **{field: event[field] for field in fields})
            finally:
                decided_in_slack.reset(token)

        emit(EventType.AGENT_START, task=env.task)
        try:
            within_reach = {tool.name: tool for tool in tools} | self._tools
            supervisor = self._supervisor(
                tools={label: _ToolForPeople(tool, metadata) for label, tool in within_reach.items()},
                agents={label: partial(_retry, agent, metadata) for label, agent in self._agents.items()},
                timeout=self.timeout,
                default=self.default,
                handler=handler,
                on_event=on_event,
                name=name,
            )
            output = env.task or env.text()
            if env.context:
                output += f"\n\nContext:\n{env.context}"
            shown = output + _attachments_note(env)
            key = None if self._key is None else await _key_for(shown, self._key, name)
            final = await supervisor.supervise(shown, task=output, key=key)
        except Exception as error:
            emit(EventType.AGENT_FINISH, error=str(error))
            raise
        final = output if final == shown else final
        emit(EventType.AGENT_FINISH, payload=final)
        if memory is not None:
            memory.add(env.task or "", final)
        return final

    def _handler_for(self, session: Session | None) -> HumanInputHandler | None:
        handler = self._handler
        if handler is None and not self._has_input_function:
            handler = SlackHandler()
        if isinstance(handler, SlackHandler) and session is not None:
            return handler.for_run(session.session_id)
        return handler


def supervisor_agent(
    *,
    tools: Iterable[Any] | None = None,
    agents: Iterable[Any] | None = None,
    store: Any = None,
    input_fn: Callable[[str], str] | None = None,
    ainput_fn: Callable[[str], Awaitable[str]] | None = None,
    timeout: float | timedelta | None = None,
    default: str | None = None,
    handler: HumanInputHandler | None = None,
    key: str | None = None,
    keep_feedback: bool = False,
    **agent_kwargs: Any,
) -> Agent:
    """Make an agent in which a person reviews the previous step's output. It uses `SupervisorEngine`.

    The named arguments are the engine's, and are described there.

    Args:
        **agent_kwargs: Passed on to `Agent`, such as `session` and `name`.

    Example:
        supervisor = supervisor_agent(tools=[search], agents=[researcher])
        result = Agent.chain(researcher, supervisor, writer)("AI safety report")
    """
    engine = SupervisorEngine(
        tools=tools,
        agents=agents,
        store=store,
        input_fn=input_fn,
        ainput_fn=ainput_fn,
        timeout=timeout,
        default=default,
        handler=handler,
        key=key,
        keep_feedback=keep_feedback,
    )
    agent_kwargs.setdefault("name", "supervisor")
    return Agent(engine=engine, **agent_kwargs)


class _ToolForPeople:
    """An agent that serves as a tool returns an envelope, and a person wants its text or its error."""

    def __init__(self, tool: Tool, metadata: EnvelopeMetadata) -> None:
        self.parameters = _with_defaults(tool)
        self._tool = tool
        self._metadata = metadata

    async def run(self, /, **arguments: Any) -> object:
        return _unwrapped(await self._tool.run(**arguments), self._metadata)


class AgentError(Exception):
    """What an error envelope said."""


def _with_defaults(tool: Tool) -> dict[str, Any]:
    """The tool's schema. lazybridge leaves defaults out of it, and a card shows them."""
    schema = tool.definition().parameters
    properties = dict(schema.get("properties", {}))
    with suppress(ValueError):  # Some built-ins have no signature.
        for name, parameter in signature(tool.func).parameters.items():
            if name in properties and parameter.default is not parameter.empty:
                properties[name] = {**properties[name], "default": parameter.default}
    return {**schema, "properties": properties}


def _by_name(agents: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for position, agent in enumerate(agents):
        name = getattr(agent, "name", f"agent-{position}")
        if named.setdefault(name, agent) is not agent:
            raise InvalidRequest(f"Two agents are named {name!r}. Give each its own name=.")
    return named


async def _retry(agent: Any, metadata: EnvelopeMetadata, prompt: str) -> object:
    # Through the agent and not its engine, so that its guards, verifier and time-out apply.
    is_lazybridges = getattr(agent, "_is_lazy_agent", False)
    result = agent.run(prompt) if is_lazybridges else await asyncio.to_thread(agent, prompt)
    result = await result if isawaitable(result) else result
    return _unwrapped(getattr(result, "content", result), metadata)


def _unwrapped(result: object, metadata: EnvelopeMetadata) -> object:
    """Also adds what a nested agent spent to the step's `metadata`."""
    if not isinstance(result, Envelope):
        return result
    spent = result.metadata
    metadata.nested_input_tokens += spent.input_tokens + spent.nested_input_tokens
    metadata.nested_output_tokens += spent.output_tokens + spent.nested_output_tokens
    metadata.nested_cost_usd += spent.cost_usd + spent.nested_cost_usd
    if result.error is not None:  # It may still hold the text that a guard blocked.
        raise AgentError(f"{result.error.type}: {result.error.message}")
    return result.text()


async def _key_for(output: str, *names: str) -> str:
    """A key stands in the audit, where a quick hash would let a masked password be guessed."""
    if mask_secrets(output) == output:
        return name_from(*names, digest(output))
    salt = digest(*names).encode()
    slow = await asyncio.to_thread(hashlib.scrypt, digest(output).encode(), salt=salt, n=2**14, r=8, p=1)
    return name_from(*names, slow.hex()[:24])


def _attachments_note(env: Envelope[Any]) -> str:
    attached = [*(env.images or ()), *([env.audio] if env.audio else ())]
    kinds = ", ".join(getattr(item, "media_type", "a file") for item in attached)
    return f"\n\n[Attached, and not shown here: {kinds}]" if attached else ""
