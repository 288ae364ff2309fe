"""A path or a port is what an approver must judge, whatever stands before it."""

import pytest

from hilbot.core.masking import mask, mask_text


@pytest.mark.parametrize(
    "text",
    [
        "podman run -v token:/root img",
        "podman run -v token:/ img",
        "docker run -v secrets:/data:ro,z -v api_key:/App/v2/.cache img",
        'docker run --volume="db_password:/data" img',
        "docker run -v password:/root img",
        "scp dump.sql secret:~ && rsync -a . token:/backups",
        "mount token:/Volumes/Backup /mnt",
        "run --token=/root --secret /data",
        "curl http://token:8080/v1/admin?all=1",
        "ssh -L 9000:secrets:5432 bastion",
        "kubectl port-forward svc/auth-token:443",
        "docker run --name mongo -p 27017:27017 mongo",
        "docker run --name mysql -p127.0.0.1:3306:3306/tcp img",
    ],
)
def test_a_path_or_a_port_stays_readable(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("token:{}", "/K7MDENGbPxRfiCY9z"),
        ("secret={}", "/a8f3k2j9d8s7"),
        ("password:{}", "/hunter2"),
        ("password:{}", "8080"),
        ("token={}", "8080"),
        ("token: {}", "8080"),
        ('{{"token":{}}}', "8080"),
        ("token:{}", "492817"),
        ("token:{}", "8080a1b2"),
        ("token:{}", "1234:AAHdqTcvCH1vGWJx"),
        ("https://token:{}@example.com", "8080"),
        ("curl -u token:{} example.com", "8080"),
        ("http://token:8080/login?password={}", "hunter2"),
        ("mongo -p {}", "27017"),
        ("mongo -p {}", "12:34abc"),
    ],
)
def test_a_secret_that_is_only_like_one_is_masked(template, secret):
    assert mask_text(template.format(secret)) == template.format("[masked]")


def test_a_path_stays_readable_as_an_argument():
    assert mask({"token": "/root", "password": "/x9"}) == {"token": "/root", "password": "[masked]"}
