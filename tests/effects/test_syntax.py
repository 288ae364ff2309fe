"""The strict reading, checked against bash itself, with programs that only note their words."""

import random
import shutil
import subprocess

from hilbot.effects import Unknown
from hilbot.effects.syntax import parse
from tests.harness import require

WORDS = ["a", "'b c'", '"d\\|e\\"$"', "f\\ g", "2", "2>&1", ">o", "<<<h", "@{u}", "\\\n", "{}", "x~1", "# i"]
WORDS += ["\"$(cat <<'E'\nother (j)\nE\n)\"", "<<E\nother\nE\n", "<<'E' | one\n$(other)\nE\n"]
ODD = [*"\\#!&<>(){}[]~$`'\"=\n;| ", "\\\n", "$(other)", "E\n"]


def generated_line(chance):
    line = ""
    for position in range(chance.randint(1, 3)):
        command = " ".join(["one", *chance.choices(WORDS, k=chance.randint(0, 3))])
        line += chance.choice([" && ", ";", "\n", "|"]) * bool(position)
        line += chance.choice(["{}", "{}", "({})", "A=1 {}"]).format(command)
    for odd in chance.choices(ODD, k=chance.randint(0, 2)):
        at = chance.randint(0, len(line))
        line = line[:at] + odd + line[at:]
    return line


def commands_in(script):
    for _, pipeline in script:
        for command in pipeline:
            yield command
            for inner in command.inner:
                yield from commands_in(inner)


def test_bash_runs_and_writes_only_what_was_read(tmp_path, lines=500):
    bash = require(shutil.which("bash"), "bash")
    stubs, folder, logs = (tmp_path / name for name in ("bin", "work", "logs"))
    for made in (stubs, folder, logs):
        made.mkdir()
    (stubs / "cat").symlink_to(shutil.which("cat"))
    for name in ("one", "other"):
        (stubs / name).write_text(f'#!/bin/sh\nprintf "%s\\0" {name} "$@" > "{logs}/$$"\n')
        (stubs / name).chmod(0o755)
    chance, compared = random.Random(21), 0

    for line in (generated_line(chance) for _ in range(lines)):
        try:
            commands = list(commands_in(parse(line)))
        except Unknown:
            continue
        words = [word for command in commands for word in command.words + command.writes]
        if any(word.is_computed or word.from_home or word.glob for word in words):
            continue
        environment = {"PATH": str(stubs), "HOME": str(folder)}
        done = subprocess.run(
            [bash, "--norc", "-c", line], cwd=folder, env=environment, input=b"", capture_output=True
        )
        assert b"syntax error" not in done.stderr, line
        for log in logs.iterdir():
            assert log.read_text().split("\0")[:-1] in [command.words for command in commands], line
            log.unlink()
            compared += 1
        for written in folder.iterdir():
            assert any(written.name in command.writes for command in commands), line
            written.unlink()
    assert compared > 150
