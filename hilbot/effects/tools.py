"""The effects of a tool call by Claude Code, Codex or Gemini CLI."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from . import Finding, Judgement, Unknown, quoted
from .agent_tools import EVERYWHERE, FOR_A_PERSON, GLOBS, PATHS, PLANNING, TOOLS
from .project import Project, ripgrep

Input = Mapping[str, object]

_PUBLIC_ADDRESS = (
    r"(?i)https?://(?:[a-z\d-]++\.)++(?!(?:local|localhost|internal|lan)\b)[a-z]{2,}(?:[/?#].*)?"
)


def judge(
    tool: str,
    arguments: object,
    folder: str,
    project: str | None,
    *,
    home: str | None = None,
    protected: Iterable[str] = (),
) -> Judgement:
    """What a call does, when made in `folder`. `protected` are more files that no `edit` may change."""
    try:
        if not isinstance(arguments, Mapping):
            raise Unknown("its input is not an object")
        if tool in PLANNING and arguments.get("isolation") in (None, "worktree"):
            return Judgement((Finding("plan", "the agent's own planning"),))
        if not (os.path.isabs(folder) and folder.isprintable() and (project or "").isprintable()):
            raise Unknown("its folder is not known")
        kind, files = _kind_of(tool, arguments), Project(project, home, protected)
        if kind == "shell":
            return _shell(arguments, folder, files)
        return Judgement(tuple(dict.fromkeys(_findings(kind, tool, arguments, folder, files))))
    except Unknown as unknown:
        return Judgement((Finding("other", str(unknown)),))
    except (OSError, RecursionError):
        return Judgement((Finding("other", "its files could not be looked at"),))


def _kind_of(tool: str, arguments: Input) -> str:
    for kind, (tools, known) in TOOLS.items():
        if tool in tools.split():
            if unknown := arguments.keys() - {*known.split(), *EVERYWHERE.split()}:
                raise Unknown(f"{quoted(min(map(str, unknown)))} is not a known argument")
            return kind
    raise Unknown("it asks a person" if tool in FOR_A_PERSON else f"{quoted(tool)} is not a known tool")


def _shell(arguments: Input, folder: str, project: Project) -> Judgement:
    from .shell import judge_line  # Most calls are to other tools, whose hook need not load it.

    if arguments.get("dangerouslyDisableSandbox"):
        raise Unknown("it may leave the agent's sandbox")
    if os.name == "nt":
        raise Unknown("commands on Windows are not known")
    (start,) = _paths(arguments, folder, project) or [folder]
    if os.path.realpath(start) != os.path.realpath(tidy := os.path.normpath(start)):
        raise Unknown("its folder cannot be told")
    return judge_line(_text(arguments, "command"), tidy, project)


def _findings(kind: str, tool: str, arguments: Input, folder: str, project: Project) -> Iterator[Finding]:
    paths = _paths(arguments, folder, project)
    if kind == "web search":
        yield Finding("web", "it searches the web")
    elif kind == "fetch":
        yield _fetch(arguments)
    elif kind == "patch":
        yield from _patch(_text(arguments, "command"), folder, project)
    elif kind == "edit":
        if not paths or (tool == "replace" and not _is_certain(_text(arguments, "file_path"), paths[0])):
            raise Unknown("its file cannot be told")
        yield from (_plan_file(path, project) or _edit(path, project) for path in paths)
    elif kind == "search":
        types = [_text(arguments, "type")] if arguments.get("type") else []
        search = ripgrep(_globs(arguments), types, obeys_git=not arguments.get("no_ignore"))
        for path in paths or [folder]:
            yield project.search_objection(path, search) or Finding("read", "it searches the project")
    else:
        for path in paths or [folder]:
            start = _start_of(_text(arguments, "pattern"), path, project) if kind == "list" else path
            objection = project.objection(start)
            yield _plan_file(start, project) or objection or Finding("read", "it reads the project")


def _text(arguments: Input, name: str) -> str:
    if not isinstance(text := arguments.get(name), str):
        raise Unknown(f"{quoted(name)} is not text")
    return text


def _paths(arguments: Input, folder: str, project: Project) -> list[str]:
    names = [name for name in PATHS if arguments.get(name) not in (None, "")]
    return [_path(_text(arguments, name), folder, project) for name in names]


def _path(text: str, folder: str, project: Project) -> str:
    # The agents trim, unescape and decode a path, each in its own way.
    is_escaped = ("\\" in text and os.sep != "\\") or re.search(r"^(?:@|file:|~[^/])|%[0-9A-Fa-f]{2}", text)
    if text != text.strip() or is_escaped or not text.isprintable():
        raise Unknown(f"{quoted(text)} may be read as another path")
    return project.home + text[1:] if text.startswith("~") else os.path.join(folder, text)


def _is_certain(given: str, path: str) -> bool:
    """Gemini CLI looks through the project for a relative path that is not there."""
    return os.path.isabs(given) or os.path.exists(path)


def _edit(path: str, project: Project) -> Finding:
    return project.objection(path, writing=True) or Finding("edit", "it changes a file of the project")


def _plan_file(path: str, project: Project) -> Finding | None:
    plans = os.path.join(project.home, ".claude", "plans")
    is_plan = path.endswith(".md") and os.path.dirname(path) == plans and not os.path.islink(path)
    return Finding("plan", "the agent's own plan") if is_plan else None


def _start_of(pattern: str, folder: str, project: Project) -> str:
    """The folder that a listing by `pattern` stays under."""
    fixed = re.split(r"[*?[{(]", pattern, maxsplit=1)[0]
    if re.search(r"\.\.|[{,(|][/~]|\.[{}]\.|\\", pattern[max(len(fixed) - 2, 0) :]):
        raise Unknown(f"{quoted(pattern)} may lead outside the project")
    return _path(os.path.dirname(fixed), folder, project)


def _globs(arguments: Input) -> list[str]:
    """Claude Code splits them at spaces, and at commas unless there are braces."""
    words = [word for name in GLOBS if arguments.get(name) for word in _text(arguments, name).split()]
    return [glob for word in words for glob in ([word] if "{" in word else word.split(",")) if glob]


def _fetch(arguments: Input) -> Finding:
    if "url" in arguments:
        addresses = [_text(arguments, "url")]
    else:
        addresses = [word for word in _text(arguments, "prompt").split() if "://" in word]
    if addresses and all(re.fullmatch(_PUBLIC_ADDRESS, address) for address in addresses):
        return Finding("web", "it fetches a page")
    return Finding("other", "the address may not be on the public web")


def _patch(patch: str, folder: str, project: Project) -> Iterator[Finding]:
    headers = [line.strip() for line in patch.split("\n") if line.strip().startswith("***")]
    files = [line for line in headers if line not in ("*** Begin Patch", "*** End Patch", "*** End of File")]
    if not files or not patch.lstrip().startswith("*** Begin Patch"):
        raise Unknown("the patch cannot be read")
    for line in files:
        verb, _, name = line.partition(": ")
        if verb in ("*** Add File", "*** Update File") and not name.startswith("~"):
            yield _edit(_path(name, folder, project), project)
        elif verb in ("*** Delete File", "*** Move to"):
            yield Finding("other", "the patch deletes or moves a file")
        else:
            raise Unknown("the patch cannot be read")
