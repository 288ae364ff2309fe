"""What a patch does, in a few words."""

import re

from ....core.wording import counted
from .diffs import tally_of

_PATCH_HEADER = re.compile(r"^--- .*\n\+\+\+ .*\n(?=@@)", re.MULTILINE)
_DELETED_FILE = re.compile(r"^(?:\*\*\* Delete File: |deleted file mode )", re.MULTILINE)
# What `git format-patch` puts around a diff, whose dashes remove nothing.
_MAIL = re.compile(r"\AFrom [0-9a-f]{40} (?s:.*?)\n(?=diff --git )|\n-- \n\d.*\n*\Z")
_FILE = re.compile(
    r"^(?:diff --git \S+ b/|\*\*\* (?:Add|Update|Delete) File: |--- .*\n\+\+\+ (?!/dev/null)(?:b/)?"
    r"|--- (?:a/)?(?=.*\n\+\+\+ /dev/null))([^\t\r\n]+)",
    re.MULTILINE,
)


def patch_tally(patch: str) -> str:
    lines = "\n" + _PATCH_HEADER.sub("", without_mail(patch))
    tally = tally_of(lines.count("\n+"), lines.count("\n-"), "line")
    deleted = len(_DELETED_FILE.findall(patch))
    return f"{tally}, deletes {counted(deleted, 'file')}" if deleted else tally


def without_mail(patch: str) -> str:
    return _MAIL.sub("", patch)


def patched_files(patch: str) -> list[str]:
    return [*dict.fromkeys(_FILE.findall(patch))]
