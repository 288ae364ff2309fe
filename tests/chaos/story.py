"""Builds the evidence of a run step by step, for tests of the checker. It allows what the bot must not."""

from datetime import UTC, datetime

from tests.chaos.evidence import OPERATOR, Act, CardMark, Delivery, Erasure, Evidence, Post, Row, Terms
from tests.chaos.jobs import Job

_GRANT = "g-1"


class Story:
    """Requests are named r0, r1 and so on. Each record takes a second."""

    def __init__(self) -> None:
        self.evidence = Evidence(
            [Job(0, "ruled")], [], [{"entry": "finished", "job": 0}], [], {}, [], 0, {}, [], {}
        )
        self.now = 0.0
        self._cards: dict[str, Post] = {}

    def ask(self, amount: int | str, **place) -> str:
        request = self._open(amount, **place)
        request["number"] = len(self._cards) + 1
        self._cards[request["id"]] = card = Post(request["run_id"], "", card=CardMark(request["id"], 1, 1))
        self.evidence.posts.append(card)
        return request["id"]

    def share(self, calls: list[str]) -> list[str]:
        rows = [Row(self.evidence.requests[call]["number"], self._label(call)) for call in calls]
        card = Post("run", "", card=CardMark(calls[0], 0, len(calls)), rows=rows)
        self.evidence.posts[:] = [card]
        self._cards |= dict.fromkeys(calls, card)
        return calls

    def rule(self, kind: str, amount: int | str, source: str = "rule", **place) -> str:
        request = self._open(amount, **place)
        outcome = "approved" if kind == "allow" else "rejected"
        request["ending"] = {"outcome": outcome, "at": self.now, "by": [], "source": source}
        data = {"source": source, "rule": _GRANT, "repeat": False, "final": True}
        self.evidence.posts.append(
            Post("list", f"Automatic calls\nrecord {request['opened_seq']} · {outcome}")
        )
        self._record("HIL_DECISION", kind, request["id"], posted=(kind, source) == ("deny", "rule"), **data)
        return request["id"]

    def approve(self, call: str, terms: Terms | None = None, **seen) -> str:
        person = self._newcomer()
        self.evidence.acts.append(self._act(person, call, "approve", terms=terms, **seen))
        self._approved(call, person)
        return call

    def press(self, shown: list[str], decided: list[str]) -> None:
        person = self._newcomer()
        self.evidence.acts += [self._act(person, call, "approve", row=Row(0, "")) for call in shown]
        for call in decided:
            self._approved(call, person)

    def grant(self, call: str, terms: Terms) -> None:
        self.approve(call, terms)
        self._record(
            "HIL_NOTE", "granted", None, self.evidence.acts[-1].person, grant=_GRANT, given_with=call
        )

    def end_grant(self, why: str) -> None:
        self._record("HIL_NOTE", "grant_ended", grant=_GRANT, why=why)

    def claim(self, call: str) -> None:
        self.evidence.requests[call]["use"] = {"status": "claimed"}
        self._record("HIL_EXECUTION", "claimed", call, posted=False)

    def steer(self, call: str, wish: str, **seen) -> None:
        self.evidence.steering.append(self._act(self._newcomer(), call, wish, **seen))

    def stop(self, call: str, **seen) -> None:
        self.steer(call, "stop run", **seen)
        self._record("HIL_NOTE", "stopped", None, self.evidence.steering[-1].person)

    def resume(self, call: str, **seen) -> None:
        self.steer(call, "resume run", **seen)
        self._record("HIL_NOTE", "resumed", None, self.evidence.steering[-1].person)

    def steer_as_operator(self, call: str, verb: str, kind: str) -> None:
        self.evidence.steering.append(self._act(OPERATOR, call, f"{verb} run"))
        self._record("HIL_NOTE", kind)

    def tell(self, call: str, note: str) -> None:
        self.steer(call, "tell", typed=True, entered=note)
        self._record("HIL_NOTE", "told", None, self.evidence.steering[-1].person, note=note)

    def give_notes(self, call: str, *notes: str) -> None:
        self.evidence.journal.append({"entry": "noted", "request": call, "notes": list(notes)})

    def edit(self, call: str, amount: int) -> str:
        """Without approving it."""
        person, after = self._newcomer(), {"amount": amount}
        self.evidence.acts.append(self._act(person, call, "edit", entered=after))
        self._record("HIL_DECISION", "edit", call, person, after=after, final=False)
        return call

    def pay(self, call: str, amount: int) -> None:
        self.claim(call)
        arguments = {"invoice": self._label(call), "amount": amount}
        paid = {"entry": "paid", "label": self._label(call), "at": self.now, "arguments": arguments}
        self.evidence.journal.append(paid)

    def time_out(self, call: str, deadline: float) -> None:
        request = self.evidence.requests[call]
        request["deadline"] = deadline
        ending = {"outcome": "timed_out", "at": self.now, "value": None, "undelivered": False}
        request["ending"] = ending | {"by": []}
        self._cards[call].text += f"{self._label(call)} Timed out. "
        self._record("HIL_DECISION", "timeout", call)
        self._send("decided", request_id=call, run_id=request["run_id"], outcome="timed_out")

    def lapse(self, call: str) -> None:
        self.evidence.requests[call]["ending"] |= {"outcome": "timed_out", "lapsed": True, "by": []}
        self._cards[call].text += "Timed out"
        self._record("HIL_EXECUTION", "lapsed", call)

    def erase(self, call: str) -> None:
        self.evidence.erasures.append(Erasure("run", [0], self.now + 0.5, code=0))
        records = [event for event in self.evidence.events if event["request_id"] == call]
        for each in [self.evidence.requests[call], *records]:
            each["erased"] = True
        self.evidence.posts.remove(self._cards[call])
        self.evidence.guarded_runs.add("run")
        self.evidence.asked_again[call] = "Conflict('That key was erased.')"
        self._record("HIL_NOTE", "erased", posted=False, records=[[each["seq"]] * 2 for each in records])

    def _send(self, feed: str, **facts) -> None:
        name = f"msg-{len(self.evidence.deliveries)}"
        self.evidence.deliveries.append(Delivery(feed, name, self.now, True, True, facts))

    def _open(self, amount: int | str, run: str = "run", key: str | None = None) -> dict:
        number = len(self.evidence.requests)
        arguments = {"invoice": key or f"job-0-keyed-call-{number}", "amount": amount}
        request = {"id": f"r{number}", "run_id": run, "key": key, "opened_seq": len(self.evidence.events)}
        request |= {"content": {"kind": "approval", "action": "refund", "arguments": arguments}}
        request |= {"number": 0, "revision": 1, "version": 1, "deadline": None, "ending": None, "use": None}
        self.evidence.requests[request["id"]] = request
        self.evidence.journal.append({"entry": "asked", "label": arguments["invoice"], "at": self.now})
        return request

    def _approved(self, call: str, person: str) -> None:
        ending = {"outcome": "approved", "at": self.now, "value": None, "undelivered": False}
        self.evidence.requests[call]["ending"] = ending | {"by": [{"id": person, "name": person}]}
        self._cards[call].text += f"{self._label(call)} Approved by {person}. "
        self._record("HIL_DECISION", "approve", call, person, final=True)
        self._send(
            "decided", request_id=call, run_id=self.evidence.requests[call]["run_id"], outcome="approved"
        )

    def _record(
        self, type: str, kind: str, call: str | None = None, person: str | None = None, posted=True, **data
    ) -> None:
        self.now += 1
        seq, run = len(self.evidence.events) + 1, self.evidence.requests[call]["run_id"] if call else "run"
        event = {"seq": seq, "hash": "aa", "at": datetime.fromtimestamp(self.now, UTC).isoformat()}
        event |= {"type": type, "kind": kind, "request_id": call, "run_id": run, "data": data}
        self.evidence.events.append(event | {"person": person and {"id": person}})
        self._send("audit", seq=seq, hash="aa", blank=False)
        if posted:
            self.evidence.posts.append(Post(run, "", records=[(seq, "aa")]))

    def _act(self, person: str, call: str, wish: str, **seen) -> Act:
        return Act(
            person, call, wish, began=self.now, **{"typed": False, "acknowledged": self.now + 1.5} | seen
        )

    def _newcomer(self) -> str:
        return f"U{len(self.evidence.acts) + len(self.evidence.steering)}"

    def _label(self, call: str) -> str:
        return self.evidence.requests[call]["content"]["arguments"]["invoice"]
