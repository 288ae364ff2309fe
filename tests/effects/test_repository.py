"""git must be no way to read or record a secret."""

import pytest

from hilbot.effects.tools import judge
from tests.effects.conftest import Machine


def commit(machine, *paths):
    machine.git("add", "-f", *paths)
    machine.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "change")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The second of four commits adds a key, and the third deletes it."""
    machine = Machine(tmp_path_factory.mktemp("history"))
    commit(machine, "README.md", ".gitignore")
    machine.write("config/tls.key", "KEY\n")
    commit(machine, "config")
    machine.git("tag", "keyed")
    (machine.root / "config/tls.key").unlink()
    commit(machine, "config")
    commit(machine, "src")
    return machine


@pytest.mark.parametrize(
    "line",
    [
        *("git log -p", "git log -p -2", "git log -U1 --oneline --graph", "git log -p -n 1 -S KEY"),
        *("git show HEAD~1", "git show -2", "git show --stat -p HEAD~2", "git show HEAD:README.md HEAD~1"),
        *("git diff HEAD~2", "git diff HEAD~3..HEAD~2", "git -C src diff HEAD~2", "git log -p -- '*.k*'"),
        *(
            "git grep KEY HEAD~2",
            "git grep -- KEY HEAD~2",
            "git log -p c*g",
            "git branch old HEAD~1 && git show old",
        ),
        *("git diff HEAD~2:config HEAD:src", "git log -p -1 --not HEAD --not --all"),
    ],
)
def test_a_secret_in_history_is_not_shown(history, line):
    assert "other" in history.shell(line).effects


@pytest.mark.parametrize(
    "line",
    [
        *("git log --stat", "git log -p -1", "git log -p -- src", "git show", "git show --stat HEAD~1"),
        *("git diff HEAD~1", "git diff --name-only HEAD~2", "git diff HEAD~2 -- src", "git grep KEY"),
        *("git show HEAD:README.md", "git log -p --follow README.md", "git remote -v"),
    ],
)
def test_the_rest_of_history_is_read(history, line):
    assert history.shell(line).effects == {"read"}


@pytest.mark.parametrize(
    "line",
    [
        *("git checkout -b old keyed", "git switch -c old keyed && git show"),
        "git fetch && git checkout -b x HEAD",
        *("git commit --allow-empty -m x && git diff HEAD~3 HEAD", "git checkout keyed; git show"),
    ],
)
def test_a_line_is_not_judged_by_a_head_that_it_moves(history, line):
    assert any(found.effect == "other" for part in history.shell(line).parts for found in part.beyond_prefix)


@pytest.mark.parametrize(
    "line", ["git checkout -b x HEAD", "git switch -c x && git show", "git commit -m x && git show --stat"]
)
def test_a_branch_or_a_commit_that_brings_nothing_back_is_local(history, line):
    assert history.shell(line).effects <= {"commit", "read"}


def test_a_file_is_not_shown_by_its_hash(history):
    blob = history.git("rev-parse", "HEAD~2:config/tls.key").strip()

    assert "other" in history.shell(f"git show --stat {blob}").effects


@pytest.mark.parametrize(
    "line",
    ["cd lib && git add .", "git -C lib add -A", "git -C lib add '*'", "git -C lib diff . ../src"],
)
def test_a_repository_within_the_project_has_its_own_ignores(own_machine, line):
    own_machine.write("lib/.env", "KEY")
    own_machine.git("init", "-q", "lib")

    assert "other" in own_machine.shell(line).effects


def test_a_project_within_a_repository_adds_only_its_own_files(own_machine):
    project = str(own_machine.root / "src")

    assert judge("Bash", {"command": "git add ."}, project, project).effects == {"commit"}
    assert "other" in judge("Bash", {"command": "git add -A"}, project, project).effects


def test_a_secret_is_not_committed_but_its_removal_is(own_machine):
    commit(own_machine, ".env")
    own_machine.write(".env", "API_KEY=2\n")

    assert "other" in own_machine.shell("git commit -am x").effects
    assert own_machine.shell("git commit -m x").effects == {"commit"}
    own_machine.git("add", "-f", ".env")
    assert "other" in own_machine.shell("git commit -m x").effects
    own_machine.git("rm", "-q", "--cached", ".env")
    assert own_machine.shell("git commit -m x").effects == {"commit"}


def test_a_token_in_a_remote_is_not_shown(own_machine):
    own_machine.git("remote", "add", "origin", "https://a:token@example.com/shop")

    assert "other" in own_machine.shell("git remote -v").effects


def test_judging_gives_git_no_option_from_a_glob(own_machine):
    own_machine.write("src/--output=x")
    own_machine.shell("git diff *", "src")

    assert not (own_machine.root / "src/x").exists()
