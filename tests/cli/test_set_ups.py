"""Set-ups that cannot work are told the cause and the fix."""

import datetime
import ipaddress
import os
import ssl
import subprocess
import sys

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hilbot import SetupError, Unavailable
from hilbot.agent.connection.http import Remote
from hilbot.policy_file import read_policy_file
from hilbot.slack.client.api import SlackApi, SlackFailure
from hilbot.slack.client.files import download, send_bytes
from hilbot.slack.client.identity import check_tokens
from hilbot.store.store import Store
from tests.harness import hilbot


async def advice_of_slack(url, call=lambda api: api.get("auth.test")):
    api = SlackApi("xoxb-1", url)
    with pytest.raises(SlackFailure) as failure:
        await call(api)
    await api.close()
    return str(failure.value.for_caller())


async def advice_of_upload(url):
    return await advice_of_slack(url, lambda api: send_bytes(api, url, b"plan"))


async def advice_of_download(url):
    return await advice_of_slack(url, lambda api: download(api, {"url_private": url}))


async def advice_of_server(url):
    async with Remote.opened(url, "hil_1") as remote:
        with pytest.raises(Unavailable) as failure:
            await remote.check_ready()
    return str(failure.value)


def answering(status):
    async def answer(_):
        return web.Response(status=status)

    return RawTestServer(answer)


@pytest.mark.parametrize("advice", [advice_of_slack, advice_of_upload, advice_of_download, advice_of_server])
@pytest.mark.parametrize(
    ("proxy", "status", "words"),
    [
        ("http://me:hunter2@127.0.0.1:{}", 407, "wants a login (HTTP 407)"),
        ("http://127.0.0.1:{}", 403, "proxy answered HTTP 403"),
        ("127.0.0.1:{}", 407, "has no scheme"),
        ("localhost:{}", 407, "has no scheme"),
    ],
)
async def test_a_proxys_fault_is_named(monkeypatch, advice, proxy, status, words):
    for module in ("hilbot.slack.client.api", "hilbot.agent.connection.http"):
        monkeypatch.setattr(f"{module}.LOOPBACK_HOSTS", ())
    for name in ("NO_PROXY", "no_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    async with answering(status) as server:
        monkeypatch.setenv("HTTPS_PROXY", proxy.format(server.port))
        said = await advice(f"https://127.0.0.1:{server.port}/")

    assert words in said and "hunter2" not in said and "Check the network" not in said


@pytest.mark.parametrize("advice", [advice_of_slack, advice_of_upload, advice_of_download, advice_of_server])
async def test_an_untrusted_certificate_is_named(tmp_path, advice):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=company")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "tls.pem").write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "tls.pem")
    server = answering(200)
    await server.start_server(ssl=context)

    said = await advice(f"https://127.0.0.1:{server.port}/")
    await server.close()

    assert "not trusted" in said and "SSL_CERT_FILE" in said


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))

    with pytest.raises(SetupError, match=r"needs SQLite 3\.35"):
        Store(f"sqlite:///{tmp_path}/hilbot.db")


@pytest.mark.parametrize("token", ["xoxe.xoxb-1-abc", "xoxe-1-abc"])
def test_a_rotating_token_is_refused(token):
    with pytest.raises(SetupError, match="rotation"):
        check_tokens(token, "xapp-1", socket_mode=True)


@pytest.mark.parametrize("more", [[], ["--http", "https://hilbot.example.com"]])
async def test_a_second_app_has_its_own_command(more):
    code, out, err = await hilbot("manifest", "--name", "hilbot-dev", *more)

    features = yaml.safe_load(out)["features"]
    assert code == 0 and features["slash_commands"][0]["command"] == "/hilbot-dev"
    assert features["bot_user"]["display_name"] == "hilbot-dev" and "/invite @hilbot-dev" in err


async def test_a_name_that_slack_would_refuse():
    code, out, err = await hilbot("manifest", "--name", "My app: 2")

    assert (code, out) == (2, "") and "hilbot-dev" in err


def test_a_result_prints_under_an_ascii_locale(tmp_path):
    rules = """[[allow]]\nname = "Zoë’s"\naction = "read"\n[[deny]]\nname = "no"\naction = "*"\n"""
    (path := tmp_path / "hilbot.toml").write_text(rules, "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "HILBOT_CONFIG": str(path)}

    command = [sys.executable, "-m", "hilbot", "policy", "check"]
    assert (
        "Zoë’s"
        in subprocess.check_output(command, env=os.environ | ascii_only, stderr=subprocess.STDOUT).decode()
    )


@pytest.mark.parametrize("option", ["--run", "--containing"])
async def test_erase_refuses_bytes_that_are_not_text(slack, option):
    code, _, err = await hilbot("audit", "erase", option, "caf\udce9 au lait", "--reason", "asked")

    assert code == 2 and "UTF-8" in err and "Traceback" not in err


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 3000 + "]" * 3000, "a = " + "{a=" * 3000 + "1" + "}" * 3000],
    ids=["lists", "tables"],
)
def test_a_deeply_nested_file_is_refused(text):
    with pytest.raises(SetupError, match="nested too deeply"):
        read_policy_file(text)


def test_deeply_dotted_keys_are_refused():
    with pytest.raises(SetupError):
        read_policy_file("[audit]\nkeep" + ".a" * 3000 + " = 1")
