"""What kind of text an argument holds, for its highlighting and its file's extension."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

# Only extensions that open as text: a file that a browser would run or draw is sent as .txt.
_LANGUAGES = {
    **{name: name for name in ("c", "cpp", "css", "diff", "go", "java", "json", "php", "sql", "swift")},
    **{name: name for name in ("toml", "yaml")},
    "py": "python",
    "js": "javascript",
    "jsx": "javascript",
    "ts": "typescript",
    "tsx": "typescript",
    "sh": "bash",
    "rb": "ruby",
    "rs": "rust",
    "kt": "kotlin",
    "cs": "csharp",
    "h": "c",
    "yml": "yaml",
    "md": "markdown",
    "tf": "hcl",
    "ini": "ini",
}
_BY_NAME = {"sql": "sql", "command": "sh", "cmd": "sh", "markdown": "md", "yaml": "yaml", "python": "py"}
_BY_START = {
    "diff": r"diff --git |From [0-9a-f]{40} |--- .*\n\+\+\+ |@@ .*@@|\*\*\* Begin Patch",
    "py": r"#!.*python|import \w+\n|from [\w.]+ import |def \w+\(",
    "sh": r"#!.*sh\b",
    "sql": r"(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|WITH)\s",
    "json": r'[\[{]\s*["{]',
}
_PATHS = ("file_path", "path", "filename", "file", "filePath")


def extension_of(name: str, arguments: Mapping[str, JsonValue]) -> str:
    text = arguments[name]
    if not isinstance(text, str):
        return "json"
    by_start = next((kind for kind, start in _BY_START.items() if re.match(start, text[:300])), None)
    if by_start == "diff" or (name in ("patch", "diff") and re.search(r"^[-+]", text[:2000], re.MULTILINE)):
        return "diff"
    paths = (path for key in _PATHS if isinstance(path := arguments.get(key), str))
    by_path = next(paths, "").rpartition(".")[2].lower()
    return _BY_NAME.get(name) or (by_path if by_path in _LANGUAGES else by_start) or "txt"


def language_of(extension: str) -> str | None:
    return _LANGUAGES.get(extension)
