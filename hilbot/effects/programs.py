"""The programs that coding agents commonly run, with the options that are known to be harmless.

Options are written `-n`, `-r|-R|--recursive` (spellings of one), `-A=` (takes text), `-f=read` (takes a
path in that role), `--color?` (takes text, but only if joined to it) and `-#` (any number).

An operand's or a value's role is one of
    text                       no file
    name, read, edit, search   a path that is only named, read, written, or read with all that is under it
    revision                   git's: a revision, a path, or both
    task                       a script or a target, which is a check if its name says so
    a key of `TEXTS`           text that could do harm, and so must match that pattern
The last role takes all further operands if it ends in `*`.
"""

from typing import NamedTuple

from . import Effect


class Program(NamedTuple):
    effect: Effect
    options: str = ""
    operands: str = ""
    needs: str = ""  # Without one of these options, the effect is `other`.
    launches: bool = False  # Its first operand without a role starts another command.


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _regex_until(mark: str) -> str:
    """No `mark` within brackets, where versions of sed and awk disagree on whether it is the end."""
    return rf"(?:\\.|\[\^?+\]?+(?:\[:\w++:\]|[^\]\[\n{mark}])*+\]|[^\\\[\n{mark}])*+[{mark}]"


_ADDRESS = rf"(?:\d++|\$|/{_regex_until('/')})"
_REPLACEMENTS = "|".join(rf"s[{m}]{_regex_until(m)}(?:\\.|[^\\\n{m}])*+[{m}][gpI\d]*+" for m in "/|#@,")
_SED = rf" *+(?:{_ADDRESS}(?:,(?:{_ADDRESS}|\+\d++))?)? *+!?(?:[pdq=]|{_REPLACEMENTS}) *+"
_AWK_TEST = rf"(?:/{_regex_until('/')}|NR *+[<>=]=? *+\d++)"
_AWK_PRINT = r"""\{ *+print(?:[ ,]|\$\d++|\$?N[RF]\b|"(?:[^"\\\n]|\\[tn])*+")*+\}"""
_JQ_WORDS = _any_of("length keys select map type sort sort_by unique first last has not and or to_entries")
_CHECKS = "test tests lint check typecheck type-check types tsc build compile fmt format vet clippy coverage"
_KINDS = "unit integration e2e ci all fix run cov fast quick js ts py go css web app client server dev"

TEXTS = {
    "task": rf"{_any_of(_CHECKS)}(?:[:_-]{_any_of(f'{_CHECKS} {_KINDS}')})*",
    "sed": rf"{_SED}(?:[;\n]{_SED})*+;?",
    "awk": rf" *+(?:{_AWK_TEST}(?: *+(?:,|&&|\|\|) *+{_AWK_TEST})*+)? *+(?:{_AWK_PRINT})? *+",
    "jq": rf"""(?:\.[A-Za-z_]\w*+|\d++|\w++(?=:)|{_JQ_WORDS}\b|"[^"\\]*+"|[\s.,:|?<>=!+\[\](){{}}/-])*+""",
    "format": r"(?:[^%]|%%|%-?\d*+s)*+",
    "date": r"\+.*",
    "number": r"[+-]?[\d.]++[a-zA-Z]?",
    "word": r"\w[\w-]*+",
    "ref": r"\w[\w./-]*+",
    "refspec": r"\w[\w./-]*+(?::\w[\w./-]*+)?",  # Not `+main`, which forces, nor `:main`, which deletes.
    "setting": r"user\.name|user\.email",
    "activation": r"(?:\./)?(?:\w[\w-]*+/)*\.?venv/bin/activate",
}

# A variable's name, and the values that it may have.
VARIABLES = {
    "CI NO_COLOR FORCE_COLOR TERM TZ LANG LC_ALL NODE_ENV RUST_BACKTRACE RUST_LOG CGO_ENABLED GOOS GOARCH "
    "PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE": r"(?:\w[\w.-]*)?",
    "PYTHONPATH": r"\.|(?:\./)?\w+",
    "PAGER GIT_PAGER": r"cat|",
}
# Where a project keeps its own copy of a check. Any other path to a program is an unknown program.
OWN_PROGRAMS = r"(?:\./)?(?:\.?venv/bin|node_modules/\.bin)/([\w.-]+)"
WORDS_AS_OPTIONS = frozenset({"find", "go", "gofmt", "java", "terraform", "tofu"})  # `-delete` is not six.

# For the wording alone: these are unknown like any other.
WHY_NOT = {
    "writes a file": "--output -fprint -fprintf -fls --junitxml --outfile",
    "runs another program": "-exec -execdir -ok --exec --pre --ext-diff --upload-pack",
    "deletes": "-delete --delete",
    "rewrites history": "--amend --force-with-lease",
    "skips the project's hooks": "--no-verify",
}
# Options that no prefix takes, and the operands that mean the same, so that a deny knows their spellings.
SPELLINGS = {
    "git push": "-f|--force|--mirror|+ -d|--delete|:",
    "git commit": "-n|--no-verify",
    "git clean": "-f|--force",
    "git branch": "-d|--delete -f|--force",
    "rm": "-r|-R|--recursive",
}

_GREP = (
    "-n|--line-number -i|--ignore-case -v|--invert-match -w -x -c|--count -l|--files-with-matches -o -q -s "
    "-F|--fixed-strings -P -H -h -I -a -e|--regexp= -A=number -B=number -C=number -m|--max-count=number "
    "--color?"
)
_DIFF = (
    "-p|--patch -u -s|--no-patch -w -b -M? -U? -z --unified? --stat? --shortstat --numstat --summary "
    "--name-only --name-status --diff-filter= --color? --no-color --word-diff? --no-ext-diff --raw"
)
_LOG = (
    f"{_DIFF} -# -n|--max-count=number --oneline --graph --all --decorate? --no-decorate --format? --pretty? "
    "--abbrev-commit --date= --since|--after= --until|--before= --author= --grep= -i -S= -G= --follow "
    "--reverse --merges --no-merges --first-parent --left-right --count --branches? --remotes? --not"
)
_JS_TESTS = (
    "--run --runInBand --coverage --no-coverage --verbose --silent --passWithNoTests --ci --bail? --watch? "
    "--watchAll? --no-watch -t|--testNamePattern= --testPathPattern= --grep= --reporter=word --noEmit --fix"
)
_PACKAGES = "-s|--silent --if-present -r|--recursive --workspaces --workspace=name --filter="
_CARGO = (
    "-q|--quiet -v -p|--package=word --workspace --all --all-targets --all-features --no-default-features "
    "--features= --lib --bins --bin=word --tests --test=word --doc --release --locked --offline --no-run "
    "--no-fail-fast --no-deps --check --nocapture --exact --ignored --test-threads=number -D=word -W=word"
)
_GO = (
    "-v -race -short -cover -failfast -json -benchmem -run= -skip= -bench= -count=number -timeout= -tags= "
    "-parallel=number -p=number -coverprofile=edit -o=edit"
)
_GH = "--json= -q|--jq=jq -L|--limit=number -s|--state= -c|--comments -H|--head= -B|--base= --name-only"
_VERSION = Program("read", "-V|--version", needs="-V")

# A key is a program and its subcommands. `|` parts other names for the same, and `,` parts different ones.
PROGRAMS = {
    "cd": Program("read", "", "name"),
    "pwd,true,false,whoami": Program("read"),
    "echo": Program("read", "", "text*"),
    "printf": Program("read", "", "format text*"),
    "sleep": Program("read", "", "number"),
    "date": Program("read", "-u", "date"),
    "which": Program("read", "-a", "word*"),
    "test": Program("read", "-e -f -d -s -x", "name"),
    "ls": Program("read", "-l -a -A -h -t -r -R -S -d -F -1 -i -p -s --color?", "name*"),
    "tree": Program("read", "-a -d -f -F -L=number -I= -P= --dirsfirst --gitignore", "name*"),
    "du": Program("read", "-s -h -c -k -d|--max-depth=number", "name*"),
    "find": Program(
        "read",
        "-name= -iname= -path= -ipath= -regex= -type= -maxdepth=number -mindepth=number -size= -mtime= "
        "-mmin= -newer=name -empty -not -o -or -a -and -prune -print -print0 -ls",
        "name*",
    ),
    "cat": Program("read", "-n -b -s -v -e -t -A", "read*"),
    "head,tail": Program("read", "-# -n|--lines=number -c|--bytes=number -q", "read*"),
    "wc": Program("read", "-l -w -c -m", "read*"),
    "nl": Program("read", "-b=word", "read*"),
    "file,stat": Program("read", "", "read*"),
    "sort": Program("read", "-n -r -u -h -f -V -k= -t=", "read*"),
    "uniq": Program("read", "-c -d -u -i", "read"),
    "cut": Program("read", "-d= -f= -c=", "read*"),
    "tr": Program("read", "-d -s -c", "text text"),
    "diff": Program("read", "-u -q -r -w -b -U=number", "search*"),
    "jq": Program("read", "-r -c -e -S -s", "jq read*"),
    "awk": Program("read", "-F=", "awk read*"),
    "sed": Program("read", "-n -E|-r -e=sed -i?", "sed read*"),
    "grep,egrep": Program(
        "read", f"{_GREP} -E -L -# -r|--recursive -R --include= --exclude= --exclude-dir=", "text search*"
    ),
    "rg": Program(
        "read",
        f"{_GREP.replace('--color?', '--color=word')} -S|--smart-case -N -U|--multiline --no-heading --files "
        "--hidden -u|--no-ignore -g|--glob= -t|--type=word",
        "text search*",
    ),
    "mkdir": Program("edit", "-p -v", "edit*"),
    "touch": Program("edit", "", "edit*"),
    "tee": Program("edit", "-a", "edit*"),
    "cp": Program("edit", "", "read edit"),
    "rm": Program("other", "-f|--force -v", "edit*"),
    "git": Program("read", "-C=folder --no-pager --version", needs="--version"),
    "git status": Program(
        "read", "-s|--short -b|--branch -u|--untracked-files? --porcelain? --ignored?", "name*"
    ),
    "git diff": Program("read", f"{_DIFF} --cached|--staged --check --quiet --exit-code", "revision*"),
    "git log,show,rev-list": Program("read", _LOG, "revision*"),
    "git blame": Program("read", "-w -s -L=", "revision*"),
    "git grep": Program("read", f"{_GREP} -E", "text revision*"),
    "git ls-files": Program("read", "-m -o|--others -c|--cached --exclude-standard", "name*"),
    "git ls-tree": Program("read", "-r --name-only", "revision*"),
    "git check-ignore": Program("read", "-v", "name*"),
    "git merge-base": Program("read", "--is-ancestor", "revision*"),
    "git rev-parse": Program("read", "--abbrev-ref --short? --verify --show-toplevel --git-dir", "revision*"),
    "git describe": Program("read", "--tags --always --abbrev?", "revision*"),
    "git config": Program("read", "--get", "setting"),
    "git remote": Program("read", "-v"),
    "git tag": Program("read", "-l|--list --sort="),
    "git stash,worktree": Program("other"),
    "git stash,worktree list": Program("read"),
    "git reflog": Program("read", "-# -n=number --oneline"),
    "git branch": Program(
        "read", "-a|--all -r -v --show-current --list --merged --no-merged --contains=ref --sort=", "text*"
    ),
    "git add": Program("commit", "-A|--all -u|--update -v", "revision*"),
    "git commit": Program(
        "commit", "-m|--message= -F|--file=read -a|--all -q|--quiet -s|--signoff --allow-empty", "revision*"
    ),
    "git checkout": Program("commit", "-b=ref -q", "ref", needs="-b"),
    "git switch": Program("commit", "-c|--create=ref -q", "ref", needs="-c"),
    # A remote is a word, since `host:path` is any machine.
    "git push": Program("other", "-u|--set-upstream -q|--quiet --tags", "word refspec*"),
    "git fetch,pull": Program("other", "--all --tags -q|--quiet -p|--prune --rebase --ff-only", "word ref*"),
    "gh": Program("other"),
    "gh pr,issue,run": Program("other"),
    "gh pr,issue,run list,view,diff,checks,status": Program("other", f"{_GH} --log --log-failed", "text*"),
    "gh pr,issue create,comment": Program("other", "-t|--title= -b|--body= -B|--base= -d|--draft", "text*"),
    "source|.": Program("check", "", "activation"),
    "timeout": Program("read", "", "number", launches=True),
    "time": Program("read", launches=True),
    "python,python3": Program("check", "-V|--version -m", needs="-m", launches=True),
    "uv,poetry,bundle,mise": _VERSION,
    "node,ruby,rustc": Program("read", "-v|--version", needs="-v"),
    "uv run": Program("check", "-q --frozen --locked --no-sync --extra=word --group=word", launches=True),
    "poetry run": Program("check", launches=True),
    "bundle,pnpm exec": Program("check", launches=True),
    "npx,bunx": Program("check", "--no-install", launches=True),
    "npm": Program("read", f"-v|--version {_PACKAGES} -w=name --prefix=folder", needs="-v"),
    "pnpm,yarn,bun": Program("check", f"{_PACKAGES} {_JS_TESTS}", "task name*"),
    "npm,pnpm,yarn,bun run|run-script": Program("check", f"{_PACKAGES} -w=name {_JS_TESTS}", "task name*"),
    "npm test|t": Program("check", f"{_PACKAGES} -w=name {_JS_TESTS}", "name*"),
    "npm,pnpm,yarn,bun install|i|add": Program("other", "-D|--save-dev --frozen-lockfile", "text*"),
    "mise run": Program("check", "", "task"),
    "make": Program("check", "-s -k -j? -C=folder", "task*"),
    "just": Program("check", "", "task*"),
    "pytest": Program(
        "check",
        "-q|--quiet -v|--verbose -x|--exitfirst -s -l -k= -m= -n=word -r=word --lf --ff --co|--collect-only "
        "--tb=word --maxfail=number --durations=number --timeout=number --no-header --disable-warnings "
        "--ignore=name --deselect=name --cov? --no-cov --cov-report=word --cov-fail-under=number",
        "name*",
    ),
    "unittest": Program("check", "-v -q -k= -s=name", "name*"),
    "ruff": _VERSION,
    "ruff check,format": Program(
        "check",
        "-q --fix --check --diff --statistics --select= --ignore= --output-format=word",
        "name*",
    ),
    "mypy,pyright": Program("check", "--strict --ignore-missing-imports --no-error-summary", "name*"),
    "black,isort,flake8": Program("check", "-q --check --diff", "name*"),
    "tsc": Program(
        "check", "--noEmit --skipLibCheck --strict --pretty -b|--build -p|--project=name", "name*"
    ),
    "eslint": Program("check", "--fix --quiet --ext= --max-warnings=number", "name*"),
    "prettier": Program("check", "-c|--check -w|--write", "name*"),
    "jest,rspec": Program("check", _JS_TESTS, "name*"),
    "vitest": Program("check", _JS_TESTS),
    "vitest run": Program("check", _JS_TESTS, "name*"),
    "cargo": _VERSION,
    "cargo build,check,test,clippy,fmt": Program("check", _CARGO, "name*"),
    "go,golangci-lint": Program("other"),
    "go version": Program("read"),
    "go build,test,vet,fmt": Program("check", _GO, "name*"),
    "gofmt": Program("check", "-l -s -w -d", "name*"),
    "golangci-lint run": Program("check", "--fix --timeout=", "name*"),
}
