"""`hilbot policy`: trying a file of rules before it is in force."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..audit.query import OPTIONS, Query, read_period
from ..core.errors import InvalidRequest, SetupError
from ..core.masking import visible
from .ask import parse_arguments
from .terminal import progress_bar, run, tell

if TYPE_CHECKING:
    from ..audit.records import Record
    from ..audit.replay import Replay
    from ..core.rules import PolicyFile, Rulebook
    from ..settings import Settings
    from ..store.store import Store

OVERRULED = 1
_MOST_STILL_ASKED = 20

app = typer.Typer(help="Check a file of rules, and try it on the record.", no_args_is_help=True)

File = Annotated[
    Path | None, typer.Option("--file", "--config", "-f", help="Default: HILBOT_CONFIG, or hilbot.toml here.")
]
_READS_AS_JSON = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false|null")


class Starter(StrEnum):
    CODING_AGENT = "coding-agent"
    REFUNDS = "refunds"


@app.command()
def init(
    starter: Annotated[Starter, typer.Argument(help="The kind of agent.")],
    file: Annotated[Path, typer.Option("--file", "-f", help="Where to write it.")] = Path("hilbot.toml"),
) -> None:
    """Write a starter file of rules. It never replaces a file."""
    text = (resources.files("hilbot.policy_file") / f"{starter}.toml").read_text(encoding="utf-8")
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(text)
    except OSError as error:
        raise SetupError(f"{file} was not written: {error.strerror}. Name a new file with --file.") from None
    print(visible(f"Wrote {file}. Read it, and try a call with `hilbot policy check`."))


@app.command()
def check(
    action: Annotated[
        str | None, typer.Argument(help="Explain what a call of this action would get.")
    ] = None,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(help="name=value, where 20 is a number and true is true. Or name:=JSON."),
    ] = None,
    file: File = None,
    channel: Annotated[
        str | None, typer.Option(help="As the file writes it. Default: HILBOT_CHANNEL.")
    ] = None,
    asker: Annotated[str, typer.Option(help="A token's name.")] = "local",
    run_id: Annotated[str, typer.Option("--run-id", "--run")] = "example",
    requester: Annotated[str | None, typer.Option(help="A member id.")] = None,
    now: Annotated[
        str, typer.Option(metavar="TIME", help="As in 2026-03-28T12:00+01:00, or in UTC.")
    ] = "now",
    project: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="Where a coding agent's call is made.")
    ] = Path(),
) -> None:
    """Check the file and its examples, without Slack. `hilbot doctor` also checks its channels and people."""
    from ..coding import effects_of
    from ..core.calls import Call
    from ..core.kinds.approval import Approval
    from ..core.rules import Rulebook
    from ..core.wire import checked
    from ..effects.agent_tools import KNOWN_TOOLS
    from ..policy_file.explain import explain
    from ..policy_file.near_misses import slips
    from ..settings import load_settings

    if action is not None and action.endswith(".toml") and file is None:
        file, (action, *arguments) = Path(action), arguments or [""]
    settings = load_settings()
    loaded = _load(file, settings)
    rules = loaded.rulebook.rules
    for warning in slips(loaded.rulebook, action):
        tell(f"Warning: {warning}")
    if not action:
        counts = (f"{sum(r.kind == kind for r in rules)} {kind}" for kind in ("allow", "deny", "policy"))
        budgets = sum(rule.budget is not None for rule in rules)
        print(visible(f"{loaded.path} is valid: {', '.join(counts)}{f', {budgets} budget' * bool(budgets)}."))
        return
    values = parse_arguments([_typed(pair) for pair in arguments or []])
    folder, protected = str(project.resolve()), [loaded.path or ""]
    effects = (
        effects_of(action, values, folder, folder, protected=protected) if action in KNOWN_TOOLS else None
    )
    content = checked(Approval, action=action, arguments=values, effects=effects).for_storage()
    # With no Slack to give ids, channels are compared by name.
    rulebook = Rulebook(replace(rule, channel=rule.channel and _named(rule.channel)) for rule in rules)
    at = datetime.fromisoformat(read_period(now, "--now")[0]).timestamp()
    call = Call(
        content, _named(channel or settings.hilbot_channel or ""), None, asker, run_id, requester, at=at
    )
    for line in explain(rulebook, call):
        print(visible(line))
    print(visible(f"The call was read as {action} {json.dumps(content.arguments, ensure_ascii=False)}"))
    if retyped := [_typed(pair) for pair in arguments or [] if _typed(pair) != pair]:
        print(visible(f"`hilbot approve` sends name=value as text. There, write {' '.join(retyped)}"))


@app.command()
def replay(
    draft: Annotated[Path | None, typer.Argument(help="The draft. Default: as for --file.")] = None,
    file: File = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help=OPTIONS["since"].help)] = None,
) -> None:
    """Run a draft over the recorded calls. Exits 1 if it would allow one that a person rejected or edited."""
    from ..audit import words
    from ..audit.records import readable
    from ..audit.replay import Replay
    from ..policy_file.near_misses import near_misses
    from ..settings import load_settings
    from ..store import audit_read
    from .access import opened_store

    if draft and file:
        raise InvalidRequest("Give the draft once: as an argument, or with --file.")
    settings = load_settings()
    start = None if since is None else read_period(since, "--since")[0]
    result = Replay(_with_channel_ids(_load(draft or file, settings), settings))
    with opened_store(settings) as store:
        for warning in near_misses(result.rulebook, store.read(audit_read.actions)):
            tell(f"Warning: {warning}")
        for found in result.run(_records(store, start)):
            event = found.event
            where = f"Record {event.seq}, {readable(event.at)}, run {event.run_id}"
            print(visible(f"“{found.rule}” would have allowed {' '.join(found.call.split())}"))
            print(visible(f"  {words.person(event)}: {' '.join(words.outcome(event).split())[:500]}"))
            print(visible(f"  {where} {found.permalink or ''}".rstrip()))
    for line in _summary(result):
        print(visible(line))
    if result.findings:
        raise typer.Exit(OVERRULED)


@app.command()
def suggest(
    file: File = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help=OPTIONS["since"].help)] = None,
) -> None:
    """Print rules, as TOML, for calls that people keep approving. It applies nothing."""
    from ..audit import suggestions
    from ..audit.history import History
    from ..audit.stored import Search
    from ..policy_file import load_policy_file
    from ..settings import load_settings
    from ..store import audit_read, audit_write
    from .access import opened_store

    settings = load_settings()
    start = "" if since is None else read_period(since, "--since")[0]
    in_force = load_policy_file(file or settings.hilbot_config).rulebook
    with opened_store(settings) as store, progress_bar() as progress:
        through = store.read(audit_write.head)[0]

        def histories() -> Iterator[History]:
            parts = Search(store, Query(), through).choose(progress)
            return (part for part in parts if isinstance(part, History))

        found = suggestions.suggest(histories, in_force, start)
        has_erasures = store.read(audit_read.has_erasures)
    for each in found:
        if each.objection:
            tell(
                visible(
                    f"Left out: “{each.rule.name}” would allow the call in record {each.objection}, "
                    "which was rejected, edited or stopped, or which a policy names."
                )
            )
        else:
            print(each)
    if all(each.objection for each in found):
        tell(
            f"There is no rule to suggest. It takes {suggestions.FEWEST_APPROVALS} approvals of like calls "
            f"in {suggestions.FEWEST_RUNS} runs. `hilbot audit stats` shows what people are asked."
        )
        return
    tell("Nothing was applied. Read each rule, and copy those that you want into hilbot.toml.")
    if has_erasures:
        tell("Some records are erased, so these rules were not tried on any rejections among them.")


def _load(path: Path | None, settings: "Settings") -> "PolicyFile":
    from ..policy_file import load_policy_file

    loaded = load_policy_file(path or settings.hilbot_config)
    if loaded.path is None:
        raise SetupError("There is no hilbot.toml here. Name a file with --file, or set HILBOT_CONFIG.")
    for warning in loaded.warnings:
        tell(visible(f"Warning: {warning}"))
    return loaded


def _typed(pair: str) -> str:
    name, _, text = pair.partition("=")
    is_json = name != "command" and not name.endswith(":") and _READS_AS_JSON.fullmatch(text)
    return f"{name}:={text}" if is_json else pair


def _named(channel: str) -> str:
    return channel if channel.isupper() and not channel.startswith("#") else f"#{channel.lstrip('#').lower()}"


def _with_channel_ids(file: "PolicyFile", settings: "Settings") -> "Rulebook":
    """The record has ids, so Slack is needed if a rule names a channel."""
    from ..bot.setup import with_channel_id
    from ..core.rules import Rulebook
    from ..slack.directory.people import People
    from ..slack.directory.workspace import SlackWorkspace
    from .access import slack_api

    async def look_up() -> Rulebook:
        async with slack_api(settings) as (api, identity):
            workspace = SlackWorkspace(api, People(api, identity))
            return Rulebook([await with_channel_id(rule, workspace) for rule in file.rulebook.rules])

    named = [r for r in file.rulebook.rules if r.channel and not re.fullmatch(r"[CG][A-Z0-9]{8,}", r.channel)]
    try:
        return run(look_up()) if named else file.rulebook
    except SetupError as error:
        raise SetupError(f"The draft names channels, whose ids could not be looked up. {error}") from None


def _records(store: "Store", since: str | None) -> Iterator["Record"]:
    from ..audit.replay import TYPES
    from ..audit.stored import matching
    from ..store import audit_write

    with progress_bar(keeps_stdout=True) as progress:
        task = progress.add_task("Replaying", total=store.read(audit_write.head)[0])
        for number, record in enumerate(matching(store, Query(kinds=TYPES, since=since))):
            if number % 500 == 0:
                progress.update(task, completed=record.seq)
            yield record


def _summary(result: "Replay") -> Iterator[str]:
    from ..core.wording import counted

    calls = result.calls
    if not calls:
        yield "The record has no approvals for that time, so this says nothing of the draft."
    else:
        yield (
            f"{counted(calls.total(), 'call')}: {calls['allowed']:,} would be allowed, "
            f"{calls['denied']:,} denied and {calls['asked']:,} asked."
        )
        yield from (f"  {number:>9,}  {rule}" for rule, number in result.by_rule.most_common())
        for budget, number in result.by_budget.most_common():
            yield f"The budget “{budget}” would send {counted(number, 'call')} to a person."
        if asked := result.still_asked:
            yield "It would still ask about:"
            yield from (f"  {number:>9,}  {call}" for call, number in asked.most_common(_MOST_STILL_ASKED))
            if rest := asked.most_common()[_MOST_STILL_ASKED:]:
                yield f"  {sum(number for _, number in rest):>9,}  of {counted(len(rest), 'other kind')}"
        yield f"It would have saved {result.clicks_saved:,} of {counted(result.clicks, 'click')}."
        if result.newly_asked:
            yield f"It would ask about {counted(result.newly_asked, 'call')} that a rule decided."
        if result.approved_but_denied:
            yield f"It would deny {counted(result.approved_but_denied, 'call')} that people approved."
        overruled = counted(result.findings, "call") if result.findings else "no call"
        yield f"It would allow {overruled} that a person rejected or edited."
    if result.unreadable:
        yield f"Left out, as unreadable or erased: {counted(result.unreadable, 'record')}."
