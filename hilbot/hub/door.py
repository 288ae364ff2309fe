"""What an agent sends is masked here, and put to the rules, once and before any transaction.

Its size was bounded as it was parsed (`core/wire.py`). A transaction is thus short, and stores no secret.
"""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ..core.calls import Call
from ..core.files import MAX_FILE_BYTES, FileInfo, file_too_large, mask_file, plain_name
from ..core.kinds import Content
from ..core.masked_input import mask_line, peppered, with_parts
from ..core.masking import mask_text
from ..core.protocol import Remark, ReportedDecision, Run
from ..core.results import Result
from ..core.rules import Matches, PolicyFile
from ..core.sealing import Sealed, seal
from ..core.wire import SLOW_TO_READ, exceeds
from ..store import files
from .files import store_file
from .hub import Hub

T = TypeVar("T")


async def off_loop(given: object, work: Callable[[], T]) -> T:
    """Do work that takes time in proportion to `given`: here if that is small, and otherwise on a thread."""
    return await in_thread(work) if exceeds(given, SLOW_TO_READ) else work()


async def in_thread(work: Callable[[], T]) -> T:
    try:
        running = asyncio.get_running_loop().run_in_executor(None, work)
    except RuntimeError:  # Pools take no work at exit, which is when an embedded bot sends its last messages.
        return work()
    return await running


@dataclass(frozen=True)
class Judged:
    """What the operator's rules make of a call."""

    call: Call
    rules: PolicyFile
    matches: Matches


@dataclass(frozen=True)
class Door:
    """Each method gives the masked form of one kind of input."""

    hub: Hub
    asker: str

    def content(self, sent: Content) -> tuple[Content, Sealed]:
        """Call it through `off_loop`."""
        content = sent.with_masks()
        return content, seal(sent.returned(), content.returned(), self.hub.pepper)

    async def judge(self, call: Call) -> Judged:
        """For a call whose content is masked."""
        rules = self.hub.policy_file
        if not rules.rulebook.rules:
            return Judged(call, rules, Matches())
        return Judged(call, rules, await off_loop(call.content, partial(rules.rulebook.match, call)))

    def run(self, run: Run) -> Run:
        return with_parts(run, title=run.title and mask_line(run.title))

    async def remark(self, remark: Remark) -> Remark:
        attachments = await self.attachments(remark.run.id, remark.attachments)
        return await off_loop(
            remark,
            lambda: with_parts(
                remark, run=self.run(remark.run), text=mask_text(remark.text), attachments=attachments
            ),
        )

    async def decision(self, decision: ReportedDecision) -> ReportedDecision:
        def work() -> ReportedDecision:
            return with_parts(
                decision,
                run=self.run(decision.run),
                kind=mask_line(decision.kind),
                agent_name=decision.agent_name and mask_line(decision.agent_name),
                command=mask_text(decision.command),
                result=mask_text(decision.result),
            )

        return await off_loop(decision, work)

    async def result(self, result: Result) -> tuple[Result, Sealed]:
        def work() -> tuple[Result, Sealed]:
            output = result.output and mask_text(result.output)
            sealed = seal([("output", result.output)], [("output", output)], self.hub.pepper)
            return with_parts(result, detail=mask_text(result.detail), output=output), sealed

        return await off_loop(result, work)

    async def store_file(self, run_id: str, name: str, content: bytes) -> FileInfo:
        """It describes the file as it was sent, so that a key is bound to the real content."""
        if len(content) > MAX_FILE_BYTES:
            raise file_too_large(name)
        masked = await off_loop(content, partial(mask_file, content))
        if len(masked) > MAX_FILE_BYTES:
            raise file_too_large(f"With its secrets masked, {name}")
        stored = await store_file(self.hub.database, self.asker, run_id, name, masked)
        if masked == content:
            return stored
        sha256 = (await off_loop(content, partial(hashlib.sha256, content))).hexdigest()
        sent, link = FileInfo(name=name, size=len(content), sha256=sha256), f"{stored.sha256} {stored.size}"
        await self.hub.database.write(
            lambda tx: files.add(tx, self.asker, run_id, self._link(sent), link.encode())
        )
        return sent

    async def attachments(self, run_id: str, sent: Sequence[FileInfo]) -> list[FileInfo]:
        """The files as they are stored, and as people will see them."""
        found = []
        for file in sent:
            stored = {"name": plain_name(mask_text(file.name))}
            read = partial(files.get, asker=self.asker, run_id=run_id, sha256=self._link(file))
            if link := await self.hub.database.read(read):
                stored["sha256"], stored["size"] = link.decode().split()
            found.append(with_parts(file, **stored))
        return found

    def _link(self, sent: FileInfo) -> str:
        """Names the row that leads to a file's masked form. Its real hash would let a secret be guessed."""
        return peppered(sent.sha256, self.hub.pepper)
