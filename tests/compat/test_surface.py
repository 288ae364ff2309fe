"""Whatever the release's manual shows is still offered. Additions pass."""

import pytest

from tests.compat.surface import SNAPSHOT, breaks, commands, names, openapi, running


async def test_nothing_public_has_gone_since_the_release(slack, tmp_path):
    released = set(SNAPSHOT.read_text().splitlines())
    today = {*await running.facts(slack, tmp_path), *names.facts(), *commands.facts()}

    broken = breaks(released, today)

    assert not broken, "\n".join(["Code written for the release would break.", *broken])


@pytest.mark.parametrize(
    ("changed", "findings"),
    [
        (lambda prompt, choices=None, *, key=None, more=None: None, []),
        (lambda prompt="", choices=None, key=None: None, []),
        (lambda prompt, choices=None: None, ["gone: ask takes key by name"]),
        (lambda prompt, *, choices=None, key=None: None, ["gone: ask takes choices at position 2"]),
        (lambda prompt, key=None, choices=None: None, ["gone: ask takes choices at position 2"]),
        (lambda prompt, /, choices=None, *, key=None: None, ["gone: ask takes prompt by name"]),
        (lambda prompt, choices=None, *, key: None, ["new: ask requires key"]),
        (lambda prompt, choices=None, *, key=None, more: None, ["new: ask requires more"]),
    ],
)
def test_a_signature_may_only_accept_more(changed, findings):
    def facts(function):
        return {"ask", *names.of_function("ask", function)}

    assert breaks(facts(lambda prompt, choices=None, *, key=None: None), facts(changed)) == findings


@pytest.mark.parametrize(
    ("changed", "findings"),
    [
        ({"properties": {"id": {}, "key": {}}}, []),
        ({"properties": {"id": {}, "run": {"properties": {"id": {}}, "required": ["id"]}}}, []),
        ({"properties": {}}, ["gone: POST /ask body.id"]),
        ({"properties": {"id": {}}, "required": ["id"]}, ["new: POST /ask body requires id"]),
    ],
)
def test_a_request_body_may_only_gain_optional_fields(changed, findings):
    def facts(schema):
        body = {"content": {"application/json": {"schema": schema}}}
        paths = {"/ask": {"post": {"operationId": "ask", "requestBody": body, "responses": {}}}}
        return set(openapi.facts({"paths": paths, "components": {"schemas": {"Error": {}}}}))

    assert breaks(facts({"properties": {"id": {}}}), facts(changed)) == findings
