"""Puts each breach beside all that happened in the runs that it names, since a run cannot be replayed."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from tests.chaos.checker.reading import time_of
from tests.chaos.evidence import Evidence, Post

_BREACHES_SHOWN = 5
_HISTORIES_SHOWN = 2  # For each rule.


def report(evidence: Evidence, broken: dict[str, list[str]]) -> str:
    lines, told = [], set()
    for rule, breaches in broken.items():
        lines += [f"FAIL {rule} ({len(breaches)})", *(f"  {each}" for each in breaches[:_BREACHES_SHOWN])]
        runs = [run for breach in breaches[:_BREACHES_SHOWN] for run in _runs_named(evidence, breach)]
        for run in [run for run in dict.fromkeys(runs) if run not in told][:_HISTORIES_SHOWN]:
            told.add(run)
            history = sorted(_history(evidence, run), key=lambda happening: happening[0])
            lines += [f"  All of {run}:", *(f"    {_clock(at)} {what}" for at, what in history)]
    if broken:
        lines += ["Faults:", *(f"  {_clock(at)} {what}" for at, what in evidence.fault_log)]
    return "\n".join(lines)


def _runs_named(evidence: Evidence, breach: str) -> list[str]:
    words = set(re.findall(r"[\w.-]*\w", breach))
    seqs = {int(seq) for seq in re.findall(r"record (\d+)", breach)}
    seqs |= {seq for post in evidence.posts if post.thread in words for seq, _ in post.records}
    jobs = {int(number) for number in re.findall(r"job[- ](\d+)", breach)}
    runs = [job.run for job in evidence.jobs if job.number in jobs or job.run in words]
    runs += [request["run_id"] for name, request in evidence.requests.items() if name in words]
    return runs + [event["run_id"] for event in evidence.events if event["seq"] in seqs and event["run_id"]]


def _history(evidence: Evidence, run: str) -> Iterator[tuple[float, str]]:
    requests = {name for name, request in evidence.requests.items() if request["run_id"] == run}
    events = [event for event in evidence.events if event["run_id"] == run]
    for event in events:
        who, erased = event["person"] and event["person"]["id"], " (erased)" * ("erased" in event)
        facts = f"request={event['request_id']} card={event.get('card')} by={who} {event['data']}"
        yield time_of(event), f"record {event['seq']} {event['kind']}{erased} {facts[:400]}"
    for act in evidence.acts + evidence.steering:
        if act.request in requests:
            yield act.began, str(act)
    seqs = {event["seq"] for event in events}

    def is_of_run(post: Post) -> bool:
        return bool(post.card and post.card.request in requests) or any(s in seqs for s, _ in post.records)

    threads = {post.thread for post in evidence.posts if is_of_run(post)}
    for post in evidence.posts:
        if post.thread in threads:
            records, text = [seq for seq, _ in post.records], " ".join(post.text.split())[:160]
            yield post.at, f"post in {post.thread} {post.card or records} {text!r}"
    jobs = {job.number for job in evidence.jobs if job.run == run}
    for entry in evidence.journal:
        named = re.match(r"job-(\d+)", entry.get("label", ""))
        if (int(named[1]) if named else entry.get("job")) in jobs:
            yield entry.get("at", 0), f"agent {entry}"
    for delivery in evidence.deliveries:
        if delivery.facts.get("request_id") in requests:
            yield delivery.at, str(delivery)
    for erasure in evidence.erasures:
        if erasure.run == run:
            yield erasure.began, str(erasure)


def _clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%H:%M:%S.%f}"[:-3]
