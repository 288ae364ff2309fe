"""What a shell line is taken to run, checked against bash itself."""

import random
import shutil
import subprocess

import pytest

from hilbot.effects.prefixes import ShellLine, term_of
from tests.harness import require

ALLOWED = [("git", "status"), ("git", "diff"), ("pytest",)]
DENIED = [("git", "push"), ("rm", "-rf")]


@pytest.mark.parametrize(
    "line",
    [
        "git status",
        "  git  diff HEAD~1 HEAD^ -- 'a b' \"c d\" é.txt\n",
        "git status && pytest -k 'not slow' || git diff | pytest;",
        "git status\npytest --maxfail=1 -n 2",
        "git diff 'x; rm -rf y' 'end$' ''",
        "'git' st\"at\"us",
    ],
)
def test_plain_lines_are_allowed(line):
    assert ShellLine(line).is_only(ALLOWED)


@pytest.mark.parametrize(
    "line",
    [
        *("", " ", "git", "git statusx", "git push", "./git status", "GIT status", "git -C x status"),
        *(f"git status{joint}git push" for joint in (" && ", ";", "|", "\n", " & ", "\r", " || ")),
        *(f"git diff {word}" for word in ("$(x)", "`x`", "$X", '"$X"', "<(x)", "> f", "2>&1", "*", "?", "~")),
        *(f"git diff {word}" for word in ("{a,b}", "a\\b", "a\\\nb", "# x", "'", "$'x'", "a=~", "&", "\0")),
        *("git diff 'a[$(x)]'", "git diff '\u202e'", "git\u00a0status", "git diff " + "x" * 100_000),
        *("X=1 git status", "X=1", "(git status)", "{ git status; }", "! git status", "git status &&"),
        *("time git status", "bash -c 'git status'", "if git status; then pytest; fi", "export X"),
        ["git", "status"],
        None,
    ],
    ids=lambda line: ascii(line)[:40],
)
def test_all_else_is_not(line):
    assert not ShellLine(line).is_only(ALLOWED)


@pytest.mark.parametrize("line", ["env X=1 rm x", "sudo ls", "find . -exec rm x +", "/bin/sh x"])
def test_a_wrapper_is_not_allowed_even_by_name(line):
    assert not ShellLine(line).is_only([(line.split()[0],)])


def test_a_masked_line_is_never_allowed_and_may_hide_anything():
    masked = ShellLine("git status", whole=False)

    assert (masked.is_only(ALLOWED), masked.runs(DENIED)) == (False, None)


@pytest.mark.parametrize(
    ("expected", "line"),
    [
        *((True, f"ls{joint}git push") for joint in (" && ", ";", "|", "\n", " & ")),
        *(
            (True, f"{git} origin")
            for git in ("git -C x push", "/usr/bin/git push", "git p\\ush", "git 'push'")
        ),
        *(
            (True, f"{wrapper} git push")
            for wrapper in ("sudo -u me", "X=1", "time", "env X=1 nice -n 5", "xargs")
        ),
        *(
            (True, line)
            for line in ("echo $(git push)", 'echo "`git push`"', "cat <(git push)", "(git push)")
        ),
        *(
            (True, line)
            for line in ("bash -lc 'ls; git push'", "eval git push", "git pu\\\nsh", "git >x push")
        ),
        *(
            (True, line)
            for line in ("rm -fr x", "rm x -r -f", "find . -exec rm -rf {} +", "f() { git push; }")
        ),
        (True, ["git", "push"]),
        *(
            (None, line)
            for line in ("$GIT push", "git $VERB", "git pus?", "git {push,}", "rm $FLAGS x", "ls '")
        ),
        *((None, line) for line in ("cat x | sh", "sh <<E\nls\nE", "cat <<E\n`git push`\nE", 'sh -c "$X"')),
        *((None, line) for line in ("sudo" + " x" * 70, "x" * 100_001, "git pu\\\"s'h'\"", 7)),
        *(
            (False, line)
            for line in ("git status", "git", "git commit -m push", "echo 'git push'", "rm -r x")
        ),
        *(
            (False, line)
            for line in ("ls *.py $HOME > out", "cat <<'E'\n`git push`\nE", "# git push", "sh x.sh")
        ),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_denied_command_is_found_at_any_depth_or_is_in_doubt(expected, line):
    assert ShellLine(line).runs(DENIED) is expected


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        *(("curl -X DELETE", f"curl {rest}", True) for rest in ("x/1 -X DELETE", "-XDELETE x", "-sX DELETE")),
        *(("curl -X DELETE", f"curl {rest}", False) for rest in ("x/1 -X GET", "x DELETE")),
        ("kubectl delete -n prod", "kubectl delete pod web -n=prod", True),
        ("kubectl delete -n prod", "kubectl -n prod delete pod web", True),
        ("terraform apply -auto-approve", "terraform apply --auto-approve", True),
        ("curl -X DELETE", "curl -sXDELETE x", True),
        *(("git clean -ff", f"git clean {rest}", True) for rest in ("-ffdx", "-f -f", "-xf -df")),
        ("git clean -ff", "git clean -fd", False),
        ("git clean -ffdx", "git clean -ff -x -d", True),
        ("pacman -Syy", "pacman -Syyu", True),
        ("git checkout --", "git checkout -- .", True),
        ("git checkout --", "git checkout -", False),
        ("find -delete", "find . -name x -delete", True),
        ("find -delete", "find . -maxdepth 2 -type f -executable", False),
    ],
)
def test_a_denied_option_and_its_value_are_found_anywhere(prefix, line, expected):
    words = tuple(prefix.split())

    assert ShellLine(line).runs([words]) is expected
    assert not expected or term_of(words) in ShellLine(line).terms


def test_a_denied_command_may_have_an_empty_word():
    denied = [("sed", "-i", "", "prod.conf")]

    assert ShellLine("sed -i '' s/a/b/ prod.conf").runs(denied) is True
    assert ShellLine("sed -i '' s/a/b/ dev.conf").runs(denied) is False


STARTS = ["git status", "git diff", "pytest", "pytest", "'git' \"diff\""]
WORDS = [
    "-q",
    "a.py",
    "HEAD~1",
    "x=y",
    "'a b'",
    '"c; other"',
    "'\n'",
    "''",
    "é",
    "2",
    "--",
    "a,b",
    "%1",
    "do",
]
JOINTS = [" ", " ", " ", "\t", ""]
SEPARATORS = [" && ", "||", ";", "\n", " | ", " &&\n", ";\n\n"]
ODD = [
    *"\\\r\v\f#!&<>(){}[]*?~$`'\"=\u00a0\u2028",
    "\\\n",
    "$(other)",
    "`other`",
    ";other",
    "\nother",
    ">f",
    "X=1 ",
]


def generated_line(chance):
    line = ""
    for position in range(chance.randint(1, 3)):
        line += (chance.choice(SEPARATORS) if position else "") + chance.choice(STARTS)
        line += "".join(
            chance.choice(JOINTS) + word for word in chance.choices(WORDS, k=chance.randint(0, 3))
        )
    for odd in chance.choices(ODD, k=chance.choice([0, 1, 1, 2])):
        at = chance.randint(0, len(line))
        line = line[:at] + odd + line[at:]
    return line


def test_bash_runs_only_the_words_that_were_allowed(tmp_path):
    bash = require(shutil.which("bash"), "bash")
    stubs, folder, logs = (tmp_path / name for name in ("bin", "work", "logs"))
    for made in (stubs, folder, logs):
        made.mkdir()
    (folder / "a.py").touch()  # For a glob to find.
    for name in ("git", "pytest", "other"):
        (stubs / name).write_text(f'#!/bin/sh\nprintf "%s\\0" {name} "$@" > "{logs}/$$"\n[ $# -lt 2 ]\n')
        (stubs / name).chmod(0o755)
    chance = random.Random(12)
    lines = dict.fromkeys(generated_line(chance) for _ in range(1200))
    allowed = [line for line in lines if ShellLine(line).is_only(ALLOWED)]
    assert 200 < len(allowed) < len(lines) / 2

    for line in allowed:
        environment = {"PATH": str(stubs), "HOME": str(folder), "LC_ALL": "C.UTF-8"}
        done = subprocess.run(
            [bash, "--norc", "-c", line], cwd=folder, env=environment, input=b"", capture_output=True
        )
        ran = set()
        for log in logs.iterdir():
            ran.add(tuple(log.read_bytes().decode().split("\0")[:-1]))
            log.unlink()
        assert ran, line
        assert ran <= set(ShellLine(line).plain), line
        assert all(any(words[: len(prefix)] == prefix for prefix in ALLOWED) for words in ran), line
        assert (done.stderr, [path.name for path in folder.iterdir()]) == (b"", ["a.py"]), line


@pytest.mark.parametrize(
    "runner",
    [
        *(
            "sudo -E bash -",
            "bash -s stable",
            "sudo bash -s",
            "bash -euo pipefail",
            "sudo bash -e",
            "sh -- -",
        ),
        *("bash /dev/stdin x", "bash --rcfile x", "bash +o posix", ". /dev/fd/0", "env A=1 /bin/ash -es x"),
        *("ssh prod", "ssh -p 22 -i key prod -T", "ssh -p22 prod", "ssh prod 'sudo bash -s'", "chroot /mnt"),
        *("sudo -i", "sudo -iu deploy", "sudo --user deploy A=1 -s", "sudo su - deploy", "parallel -j 4"),
    ],
)
def test_what_may_run_its_input_is_in_doubt(runner):
    for line in (f"cat x | {runner}", f"{runner} <<'E'\nls\nE", f"{runner} < x", f"{runner} <<< ls"):
        assert ShellLine(line).runs(DENIED) is None, line


@pytest.mark.parametrize("line", ["bash <(cat x)", "source <(cat x)", "sudo sh -e <(cat x) y"])
def test_a_script_that_another_command_writes_is_in_doubt(line):
    assert ShellLine(line).runs(DENIED) is None


@pytest.mark.parametrize(
    "line",
    [
        *("bash -euo pipefail x.sh -s", "bash --login -c ls", ". venv/bin/activate", "sudo cp x ."),
        *("ssh -p 22 prod ls", "sudo --user=me -- ls", "su me -c ls", "runuser -u me ls", "diff <(ls) x"),
        "sudo systemctl restart ssh",
    ],
)
def test_a_wrapper_with_work_of_its_own_is_in_no_doubt(line):
    assert ShellLine(f"cat x | {line}").runs(DENIED) is False
