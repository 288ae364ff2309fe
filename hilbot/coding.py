"""A coding agent's call, described for the rules. The hook imports this each time, so it imports little."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .core.masking import holds_mask, mask_arguments, mask_effects
from .effects import Finding
from .effects.tools import judge

_MOST_WORDS = 2000  # Past this, a line's parts are left out, and so no prefix covers it.


def effects_of(
    tool: str,
    arguments: Mapping[str, Any],
    folder: str,
    project: str | None,
    *,
    protected: Iterable[str] = (),
) -> dict[str, Any]:
    """What a call by Claude Code, Codex or Gemini CLI does, as masked JSON for an approval's `effects`.

    It looks at this machine's files, and may ask git about them. It runs nothing of the call.

    Args:
        tool: The tool's name, such as `Bash`.
        arguments: Its real arguments.
        folder: The absolute path of the folder in which the call is made.
        project: The folder in which the run began. With none, no file is the project's.
        protected: More files that no `edit` may change, such as the policy file.

    Example:
        effects = effects_of("Bash", {"command": "ls"}, os.getcwd(), os.getcwd())
        await human.authorize("Bash", {"command": "ls"}, effects=effects)
    """
    judged = judge(tool, arguments, folder, project, protected=protected)
    parts = judged.parts if sum(len(part.words) for part in judged.parts) <= _MOST_WORDS else ()
    effects = {
        "findings": _one_of_each(judged.findings),
        "parts": [
            {
                "words": list(part.words),
                "folder": part.folder,
                "findings": _one_of_each(part.findings),
                "beyond_prefix": _one_of_each(part.beyond_prefix),
            }
            for part in parts
        ],
        "folder": _real(folder),
        "project": project and _real(project),
    }
    return mask_effects(effects, call_is_masked=holds_mask(mask_arguments(dict(arguments), ())))


def _one_of_each(findings: Sequence[Finding]) -> list[dict[str, str]]:
    first: dict[str, str] = {}
    for effect, why in findings:
        first.setdefault(effect, why)
    return [{"effect": effect, "why": why} for effect, why in first.items()]


def _real(folder: str) -> str:
    return os.path.realpath(folder) if os.path.isabs(folder) and folder.isprintable() else ascii(folder)
