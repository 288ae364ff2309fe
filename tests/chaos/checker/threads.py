"""Slack shows what the store holds."""

import itertools
import re
from collections import Counter, defaultdict

from tests.chaos.checker.reading import (
    Breaches,
    grouped,
    label_of,
)
from tests.chaos.evidence import Evidence, Post

_WORDS = {"timed_out": "Timed out", "answered": "Answered", "approved": "Approved", "rejected": "Rejected"}
_SUPERVISION_WORDS = {"answered": "Continued", "rejected": "Stopped"}


def one_card_each(evidence: Evidence) -> Breaches:
    """What Slack may show of an erased request is judged in `erasures`."""
    kept = {name: request for name, request in evidence.requests.items() if not request.get("erased")}
    reviews = {name for name, request in kept.items() if request["content"]["kind"] == "supervision"}
    # An edit redraws its card, and a review has a card for each output.
    shown = Counter(
        (name, post.card.revision if name in reviews else 1)
        for post in evidence.posts
        for name in _on(post, evidence)
        if name in kept or name not in evidence.requests
    )
    outputs = {name: r["revision"] if name in reviews else 1 for name, r in kept.items() if r["number"]}
    due = {(name, n + 1) for name, count in outputs.items() for n in range(count)}
    for card in sorted(due | shown.keys()):
        if shown[card] != (card in due):
            yield f"request {card[0]} has {shown[card]} cards for output {card[1]}"


def cards_match(evidence: Evidence) -> Breaches:
    for post in evidence.posts:
        requests = [evidence.requests.get(name) for name in _on(post, evidence)]
        if not requests or not all(request and request["ending"] for request in requests):
            continue
        is_latest = post.card.revision in (0, requests[0]["revision"])
        words = (
            [word for each in requests for word in _words_on_card(each)] if is_latest else ["was replaced"]
        )
        version = sum(request["version"] for request in requests)
        is_behind = is_latest and post.card.version != version
        if post.buttons or is_behind or not all(word in post.text for word in words):
            yield f"{post} should be at version {version}, and show {words} with no buttons"


def _on(post: Post, evidence: Evidence) -> list[str]:
    """The ids of the requests that a message is the card of."""
    if post.card and post.card.revision:
        return [post.card.request]
    return [evidence.request_in(row) for row in post.rows]


def _words_on_card(request: dict) -> list[str]:
    ending = request["ending"]
    outcomes = _SUPERVISION_WORDS if request["content"]["kind"] == "supervision" else _WORDS
    words = [label_of(request), outcomes.get(ending["outcome"], "Withdrawn")]
    words += [person["name"] for person in ending["by"]]
    if ending["value"] and not ending["undelivered"]:
        words += (
            map(str, ending["value"].values()) if isinstance(ending["value"], dict) else [ending["value"]]
        )
    words += request.get("patch", {}).values()
    succeeded = "Succeeded" if request.get("card", {}).get("batch_id") else "succeeded"
    return words + ([succeeded] if request["use"] and request["use"]["status"] == "succeeded" else [])


def decisions_in_threads(evidence: Evidence) -> Breaches:
    homes = {name: post.thread for post in evidence.posts for name in _on(post, evidence)}
    run_homes = {r["run_id"]: homes[name] for name, r in evidence.requests.items() if name in homes}
    found = defaultdict(list)
    for thread, posts in grouped(evidence.posts, lambda post: post.thread).items():
        records = [record for post in posts for record in post.records]
        for seq, digest in records:
            found[seq].append((thread, digest))
        # One press may approve some calls and reject others, and its message lists each kind together.
        order = [seq for post in posts for seq, _ in sorted(post.records)]
        if order != sorted(order):
            pairs = [f"record {a} is above record {b}" for a, b in itertools.pairwise(order) if a > b]
            yield f"thread {thread} has its records out of order: {', '.join(pairs)}"
    refused = set()
    for event in evidence.events:
        places = found.pop(event["seq"], [])
        if places:  # A run that has had no card lives where its first line is.
            run_homes.setdefault(event["run_id"], places[0][0])
        once = [(run_homes.get(event["run_id"]), event["hash"])]
        allowed = [once] if _must_be_posted(event) else [once, []]
        if event["kind"] == "refused":  # Only a person's first refusal is posted.
            allowed = [[]] if (event["person"]["id"], event["request_id"]) in refused else allowed
            refused.add((event["person"]["id"], event["request_id"]))
        if places not in allowed:
            yield f"record {event['seq']} ({event['kind']}) belongs in {once[0][0]}, and is in {places}"
    for seq in found:
        yield f"Slack shows record {seq}, which the store does not have"
    for run, requests in grouped(evidence.requests.values(), lambda request: request["run_id"]).items():
        if len({homes[request["id"]] for request in requests if request["id"] in homes}) > 1:
            yield f"{run} has more than one thread"


def automatic_calls_listed(evidence: Evidence) -> Breaches:
    lists = (post.text for post in evidence.posts if post.text.startswith("Automatic calls"))
    latest = {int(seq): line for text in lists for seq, line in re.findall(r"record (\d+) · (.*)", text)}
    for name, request in evidence.requests.items():
        if request["number"] or request.get("erased"):
            continue
        line, use = latest.get(request["opened_seq"]), request.get("use") or {}
        if line is None or (use.get("status") == "succeeded") != (" · succeeded · " in line):
            yield f"request {name} had no card, and is listed as: {line}"


def _must_be_posted(event: dict) -> bool:
    """What is decided with no card is only counted, apart from a rule's first denial in a run."""
    if event["kind"] in ("allow", "deny"):
        return (event["kind"], event["data"]["source"], event["data"]["repeat"]) == ("deny", "rule", False)
    steering = ("granted", "grant_ended", "stopped", "resumed", "told")
    return event["type"] == "HIL_DECISION" or event["kind"] in steering
