"""Which facts the released manual shows. Only those are promised."""

import io
import re
import subprocess
import tarfile

from tests.compat.release import COMMIT, ROOT

FOR_CONTRIBUTORS = ("docs/architecture.md", "docs/benchmarks.md")


def words():
    """Each word of the code in the manual's pages and examples."""
    archive = subprocess.check_output(["git", "archive", COMMIT, "README.md", "docs", "examples"], cwd=ROOT)
    code = []
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        for file in files:
            if file.name.endswith((".md", ".py")) and file.name not in FOR_CONTRIBUTORS:
                text = files.extractfile(file).read().decode()
                code += re.findall(r"(?s)```.*?```|`[^`]+`", text) if file.name.endswith(".md") else [text]
    return set(re.findall(r"\w+", " ".join(code)))


def shows(fact, words):
    """The manual points to `--help`, /metrics and /openapi.json, so all that those show counts."""
    if fact.startswith("setting "):
        return fact.split()[1] in words
    if not fact.startswith("hilbot."):
        return True
    names = [name for name in fact.split()[0].split(".")[1:] if not name.startswith("__")]
    parameter = re.findall(r" takes (\w+) (?:by name|at position)", fact)
    # A class that is only handed out may go unnamed, while its members are shown.
    return words.issuperset([names[-1], *parameter])
