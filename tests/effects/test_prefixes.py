"""What the table of programs means for rules and grants."""

import shlex

import pytest

from hilbot.effects.prefixes import ShellLine, fits, offers, term_of


def words(line):
    return tuple(shlex.split(line))


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        *(("git diff", f"git diff {rest}", True) for rest in ("", "--stat a b")),
        *(("git diff", f"git diff {rest}", False) for rest in ("--output=x", "--ext-diff")),
        *(("git push", f"git push origin {rest}", False) for rest in ("+main", ":main", "-f")),
        ("git push", "git push -u origin HEAD", True),
        ("git diff --output=x", "git diff --output=x a", True),
        ("/usr/bin/git diff", "/usr/bin/git diff --output=x", False),
        ("git rebase", "git rebase main", True),
        ("git rebase", "git rebase -x sh main", False),
        ("gh", "gh repo delete x", False),
        ("find .", "find . -delete", False),
        ("make test", "make test install", False),
        ("npm run deploy", "npm run deploy", True),
        ("uv run", "uv run bash x.sh", False),
        ("python3", "python3", False),
        ("terraform plan", "terraform plan -lock=false", True),
    ],
)
def test_a_known_program_takes_only_known_options(prefix, line, expected):
    assert fits(words(line), words(prefix)) is expected


@pytest.mark.parametrize(
    ("line", "widest"),
    [
        *(("pytest -q tests", "pytest"), ("git commit -m 'a b'", "git commit"), ("find . -name a", "find .")),
        *(("gh pr view 1", "gh pr view"), ("gh repo view", "gh repo view"), ("npm run dev", "npm run dev")),
        *(("./build.sh fast", "./build.sh fast"), ("docker compose ps -a", "docker compose ps")),
        *(("python3.12 -m pytest -q", "python3.12 -m pytest"), ("uv run pytest -q", "uv run pytest")),
        ("/usr/bin/python manage.py test -v", "/usr/bin/python manage.py test"),
        ("python -m pip install -U", "python -m pip install"),
        *((line, None) for line in ("gh", "find", "make", "git --version", "rm x", "frob", "frob -x y")),
        *((line, None) for line in ("git -c a=b log", "git submodule foreach sh", "git diff --output=x")),
        *((line, None) for line in ("python", "python -c pass", "uv run bash x.sh", "uv run --with x y")),
        *((line, None) for line in ("pnpm dlx a", "pnpm node x", "yarn workspaces foreach test", "gh api x")),
        *((line, None) for line in ("docker compose exec db ls", "docker compose -f x up", "nix develop")),
        *((line, None) for line in ("sudo ls", "timeout 5 ls", "cp a b c", "frob " + "x" * 56, "npm run")),
    ],
)
def test_an_offer_says_what_runs(line, widest):
    assert [" ".join(prefix) for prefix in offers(words(line))][-1:] == ([widest] if widest else [])


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        *(("rm -rf", f"rm {rest} x", True) for rest in ("-Rf", "-f -R", "--recursive --force", "--rec -f")),
        *(
            ("git push --force", f"git push {rest}", True)
            for rest in ("origin +main", "-f", "-uf", "--mirror")
        ),
        *(("git push -f", line, True) for line in ("git push --force", "uv run git push origin +a:b")),
        *(("git push -f", line, True) for line in ("ls && git >x push -f", "# a \\\ngit push -f")),
        *(("git push --force", f"git push {rest}", False) for rest in ("origin main", "--follow-tags")),
        ("git push --delete", "git push origin :main", True),
        ("git push", "git -c alias.p=push p", None),
        ("git reset --hard", "git reset --har", True),
        ("npm install", "npm i x", True),
        ("npm i", "npm install x", True),
        pytest.param("git push", "ls | " * 6000 + "git push", True, id="a long pipeline"),
    ],
)
def test_a_deny_knows_each_spelling(prefix, line, expected):
    shell = ShellLine(line)

    assert shell.runs([words(prefix)]) is expected
    assert not expected or shell.terms is None or term_of(words(prefix)) in shell.terms


@pytest.mark.parametrize(
    "line",
    ["git push -f", "& C:\\Git\\git.exe push -f", "if ($a) { git push `\r\n -f }", "iex 'git push -f'"],
)
def test_a_deny_reads_powershell(line):
    assert ShellLine(line, powershell=True).runs([("git", "push", "--force")]) is True


def test_powershell_is_otherwise_in_doubt():
    line = ShellLine("ls", powershell=True)

    assert (line.is_only([("ls",)]), line.runs([("rm",)])) == (False, None)


@pytest.mark.parametrize(
    ("expected", "line"),
    [
        *((True, line) for line in ("python3", "bash", "node", "python -i x.py", "python3 -", "psql shop")),
        *((True, line) for line in ("cd a && uv run python", "docker exec -it a sh", "ssh prod", "sudo -i")),
        *((False, line) for line in ("python x.py", "node -e 1", "python -m pytest", "python3 --version")),
        *((False, line) for line in ("bash x.sh", "which python3", "grep bash x", "go run ./cmd", "node -v")),
    ],
)
def test_what_reads_its_input(expected, line):
    assert ShellLine(line).reads_its_input is expected


@pytest.mark.parametrize(
    ("line", "is_covered"),
    [
        ("git push origin main:release", True),
        ("git fetch origin fix/cart", True),
        ("git push example.com:shop main", False),
        ("git fetch example.com:shop", False),
        ("git fetch origin other:main", False),
    ],
)
def test_a_prefix_for_a_remote_takes_no_address_and_moves_no_local_branch(line, is_covered):
    assert ShellLine(line).is_only([("git", "push"), ("git", "fetch")]) is is_covered
