"""The effects of shell lines. They are judged, and never run."""

import pytest

from hilbot.effects import Finding

MESSAGE = "\"$(cat <<'EOF'\nfix(auth): don't log `credentials`\n\n1) Not .env\nEOF\n)\""
KNOWN = {
    "read": [
        *("cd api && ls -la", "git -C api status", "git log --oneline -5 2>&1 | head", "ls x 2>/dev/null"),
        *("cat ROOT/src/app.py", "wc -l src/*.py", "ls **/*.py", 'grep "a\\|b" README.md', "cat < README.md"),
        *("sed -n '1,80p' README.md", "sed 's|a/||g;/x/d' README.md", "awk 'NR>2 {print $1}' README.md"),
        *("find . \\( -name '*.py' -o -name *.zig \\) -not -path './x/*'", "jq -r '.a[] | keys' x.json"),
        *("cd src; cat ../README.md", "(cd src && ls); cat README.md", "ls # why\nls \\\n  -l", "echo - ==="),
        *("grep -rn KEY src", "grep -r KEY . --include=*.py", "grep -r KEY --exclude=.env .", "rg KEY"),
        *("git grep KEY", "rg -t py -u KEY", "cat .env.example .npmrc src/secrets.py src/roots.pem"),
        *(
            "git diff HEAD~1 HEAD^ -- src",
            "git log @{u}",
            "git show HEAD:src/app.py",
            "git branch -a",
            "git stash list",
        ),
        *('echo "Node: $(node --version) $?"', "python3 --version", "timeout 5 ls", "grep -- -x README.md"),
    ],
    "check": [
        *("CI=1 npm test", "(source .venv/bin/activate && pytest)", "uv run pytest -xq -k 'a or b' tests"),
        *("python3.12 -m pytest", ".venv/bin/ruff check .", "mise run test:ci", "make -C api lint test"),
        *("go test -run X ./...", "cargo clippy -- -D warnings", "npx tsc --noEmit", "npm test -- -t x"),
        *("pnpm --filter @shop/web build", "npm --prefix api run lint"),
    ],
    "commit": [f"git add -A && git commit -m {MESSAGE}", "git checkout -b a/b", "git branch new"],
    "edit": ["mkdir -p a/b", "sed -i '' s/a/b/ src/app.py", "cp README.md src", "touch .gitignore"],
    "edit read": ["cat > src/new.py <<'EOF'\n$(x)\nEOF", "(ls) >> list.txt", "ls | tee list.txt"],
    "check edit": ["go build -o shop ./api"],
    "check read": ["export CI=1 && pytest 2>&1 | tail -5"],
}


@pytest.mark.parametrize(("effects", "line"), [(e, line) for e, lines in KNOWN.items() for line in lines])
def test_everyday_work_is_known(machine, effects, line):
    assert machine.shell(line).effects == set(effects.split())


OUTSIDE = [
    *("cat /etc/passwd", "cat ~/notes.txt", "cat ../x", "cat ROOT-2/x", "cat out/notes.txt", "cat o*/n*"),
    *(
        "cd .. && ls",
        "cd && ls",
        "cd - && ls",
        "cd out/.. && ls",
        "git -C .. log",
        "ls > /tmp/x",
        "cat < ../x",
    ),
    *("cd missing; cat ../README.md", "false && cd src; cat ../x", "cd src < missing; cat ../x", "cat .*/x"),
    *("(cd src); cat ../x", "ls | cd src; cat ../x", "mkdir -p ../new/../shop/a", "cat =ls", "cat ~root/x"),
    *("grep -e x /etc/passwd", "grep x -- -e /etc/passwd", "cut README.md -d /etc/passwd", "pytest ../other"),
]
SECRETS = [
    *("cat .env", "cat .ENV", "cat .e''nv", "cat .en?", "cat api/settings.txt", "cat api/*", "cp .env x"),
    *(
        "grep -r API_KEY .",
        "grep -r API_KEY",
        "grep -R KEY api",
        "grep -r --include='.e*' KEY .",
        "diff -r . src",
    ),
    *("rg -u KEY", "rg -g '.env' KEY", "rg -g '*' KEY", "git show HEAD:.env", "git add .env", "cat id_rsa"),
    *("echo '!.env' >> .gitignore && rg KEY", "echo > .gitignore; git add .", "git commit -F .env"),
    *("mkdir new && cat new/../.en?", "mkdir new && cat ne*/../.en?", "echo $API_KEY", "jq -n env", "jq env"),
    *(
        "cat tls.key.bak",
        "cat api_key.txt",
        "cat a.tfvars.json",
        "cat config/credentials.json",
        "cat secrets/db.txt",
        'echo "$(cat .env)"',
        "env",
    ),
]
SETTINGS = [
    *(f"echo x > {name}" for name in ("hilbot.toml", ".git/config", ".github/workflows/ci.yml", "CLAUDE.md")),
    *(
        "touch hooks/pre-commit",
        "cp docs/hilbot.toml .",
        "sed -i s/a/b/ docs/*.toml",
        "touch ./--output=x",
        "touch api/HEAD",
    ),
]
PROGRAMS = [
    *("rm x", "mv a b", "./cat x", "/bin/ls", "sudo ls", "bash -c ls", "xargs cat", "python x.py", "grep"),
    *("git push", "git reset --hard", "git checkout main", "git branch -D x", "git stash", "git tag v1"),
    *("git commit --amend", "git commit -n", "git -c a=b log", "git config user.name x", "git diff --outp=x"),
    *(
        "find . -delete",
        "find -- . -delete",
        "find . -exec ls {} +",
        "sort -o x y",
        "uniq a b",
        "rg --pre x y",
    ),
    *("sed 'w x' y", "sed 's/a/b/e' y", "sed 's/[/]/p;s/w x/' y", "sed -ie s/a/b/ y", "sed s,a*,b, y"),
    *("awk 'BEGIN{system(1)}'", "awk '{print > \"x\"}'", "printf -v x y", "test -v x", "date 0101"),
    *("npm install", "yarn", "npm run deploy", "npm run build:deploy", "make test install", "make X=1 test"),
    *("npm --filter install test", "yarn -t add test", "npm test --grep --script-shell=x", "npx pytest"),
    *(
        "npx timeout 5 tsc",
        "uv run cat x",
        "uv run --with x pytest",
        "python -m pip install x",
        "pytest @more",
        "source x.sh",
    ),
    *("PATH=. ls", "GIT_PAGER=x git log", "export PATH=.; ls", "X=1", "pushd ..; ls", "time cd ..; ls"),
]
SYNTAX = [
    *("", "ls &", "ls $(x)", "ls `x`", "cat <(ls)", "ls {a,b}", "l\\\ns", "ls\rx", "ls '", "ls &&", "((ls))"),
    *("(\\\n(ls))", "for x in a; do ls; done", "{ ls; }", "ls 3>x", "ls >&x", 'cat "$(echo x)"', "ls > *.md"),
    *("cat <<E\n`x`\nE", "cat <<E\nx", "ls *(e:x:)", "(" * 50 + "ls", "ls " + "x" * 100_000, "ls \u202e"),
    *('echo "$(cat <<\'E\'\n)"; x; "\nE\n)"', 'echo "$(cat <<\'E\'\nE)"; x\nE\n)"', "ls \ud800"),
]


@pytest.mark.parametrize(
    "line", OUTSIDE + SECRETS + SETTINGS + PROGRAMS + SYNTAX, ids=lambda x: ascii(x)[:50]
)
def test_all_else_goes_to_a_person(machine, line):
    assert "other" in machine.shell(line).effects


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("git diff --output=x", "`--output` writes a file"),
        ("ls --frob", "`--frob` is not a known option"),
        ("cat ../x", "outside the project"),
        ("grep -r KEY .", "the search would read `.env`"),
        ("frob x", "`frob` is not a known program"),
    ],
)
def test_it_says_why(machine, line, why):
    assert [found.why for found in machine.shell(line).findings if found.effect == "other"] == [why]


def test_each_command_has_its_words_folder_and_what_a_prefix_cannot_cover(machine):
    _, push, frob = machine.shell("cd api && git push origin 'a' > log; X=1 frob").parts

    assert (push.words, push.folder) == (("git", "push", "origin", "a"), str(machine.root / "api"))
    assert [found.effect for found in push.findings] == ["other", "edit"]
    assert push.beyond_prefix == (Finding("edit", "`>` writes a file"),)
    assert frob.beyond_prefix == (Finding("other", "`X` may change what runs"),)
    assert machine.shell("cd missing; ls").parts[1].folder is None


def test_the_folder_of_the_call_counts(machine):
    assert machine.shell("cat config", "../../.aws").findings[-1] == Finding("other", "outside the project")
    assert machine.shell("cat ../README.md", "src").effects == {"read"}


@pytest.mark.parametrize("line", ["rg KEY", "git add -A", "git add .", "grep -r KEY src"])
@pytest.mark.parametrize(
    ("name", "text"), [("tls.pem", "PRIVATE KEY"), (".npmrc", "_authToken=1"), ("a.key", "")]
)
def test_a_secret_that_git_does_not_ignore_is_not_searched_or_added(own_machine, line, name, text):
    own_machine.write(f"src/{name}", text)

    assert "other" in own_machine.shell(line).effects
    assert own_machine.shell("git add README.md && git diff").effects == {"commit", "read"}


def test_a_changed_secret_is_not_shown(own_machine):
    own_machine.git("add", "-f", ".env")

    assert "other" in own_machine.shell("git diff --cached").effects


def test_ripgreps_own_lists_can_bring_back_a_secret(own_machine):
    own_machine.write(".ignore", "!.env")

    assert "other" in own_machine.shell("rg KEY").effects


def test_a_glob_may_not_become_an_option(own_machine):
    own_machine.write("src/--output=x")

    assert "other" in own_machine.shell("git diff *", "src").effects


def test_a_search_too_large_to_check_goes_to_a_person(machine, monkeypatch):
    monkeypatch.setattr("hilbot.effects.project._MOST_ENTRIES", 3)

    assert "too many files" in machine.shell("grep -r x src").findings[0].why


def test_the_sed_of_macos_needs_its_suffix(machine, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")

    assert "other" in machine.shell("sed -i s/a/b/ web/x").effects
    assert machine.shell("sed -i '' s/a/b/ web/x").effects == {"edit"}
