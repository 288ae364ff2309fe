"""The agents' routes. The handlers and the OpenAPI document are both made from this table."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from ..core.errors import HTTP_STATUS
from ..core.files import FileInfo, Sha256
from ..core.protocol import (
    Allowance,
    Changes,
    Check,
    ClaimedState,
    NewRequest,
    Rehearsal,
    Remark,
    ReportedDecision,
    RequestPage,
    RequestState,
    RunState,
    Withdrawal,
)
from ..core.results import Claim, Result
from ..core.wire import Id, Input, Name
from ..hub.agents import AgentApi

LONGEST_WAIT = 300


class Target(Input):
    id: Id


class WaitOptions(Target):
    wait: float = Field(
        default=0, ge=0, description=f"Seconds to wait for news. Over {LONGEST_WAIT} counts as that."
    )


class Following(WaitOptions):
    cursor: int | None = Field(
        default=None, ge=0, lt=2**63, description="From the last answer. Omit it at first."
    )


class ListOptions(Input):
    status: Literal["open", "ended"] = Field(default="open", description="Ended ones come oldest first.")
    run_id: Name | None = None
    key: Name | None = None
    after: str | None = Field(
        default=None, pattern=r"^\d{1,12}(\.\d{1,20})?:[\w-]{1,64}$", description="The last page's `next`."
    )
    limit: int = Field(default=50, ge=1, le=100)


class Claiming(Input):
    token: Id = Field(description="Make your own, as for a claim.")


class NewFile(Input):
    run_id: Name
    name: str = Field(min_length=1)


class SentFile(Target):
    sha256: Sha256


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    name: str
    summary: str
    call: Callable[[AgentApi, Any, Any], Awaitable[BaseModel | bytes | None]]  # Takes parameters and body.
    parameters: type[BaseModel] = Input
    body: type[BaseModel] | type[bytes] | None = None
    answer: type[BaseModel] | type[bytes] | None = RequestState
    is_public: bool = True  # Otherwise only hilbot's own commands call it, and it may change.


async def _claim(asker: AgentApi, given: Target, claim: Claim) -> ClaimedState:
    state = await asker.claim(given.id, claim)
    holders = [state.use, *(command for command in state.commands if command.number == claim.command)]
    return ClaimedState(**dict(state), won=any(each and each.token == claim.token for each in holders))


ROUTES = [
    Route(
        "GET",
        "/v1/requests",
        "listRequests",
        "List the requests of this token's name, a page at a time.",
        lambda asker, given, _: asker.page(
            ended=given.status == "ended", **given.model_dump(exclude={"status"})
        ),
        ListOptions,
        answer=RequestPage,
    ),
    Route(
        "POST",
        "/v1/requests",
        "openRequest",
        "Open a request, or rejoin the one that its id or key names.",
        lambda asker, _, body: asker.open(body),
        body=NewRequest,
    ),
    Route(
        "GET",
        "/v1/requests/{id}",
        "getRequest",
        "Read a request, waiting for its decision. If `decision` is still null, call again.",
        lambda asker, given, _: asker.get(given.id, min(given.wait, LONGEST_WAIT)),
        WaitOptions,
    ),
    Route(
        "DELETE",
        "/v1/requests/{id}",
        "withdrawRequest",
        "Withdraw a request. One that has ended stays so, but a form loses its secret answers.",
        lambda asker, given, _: asker.withdraw(given.id),
        Target,
    ),
    Route(
        "POST",
        "/v1/requests/{id}/claim",
        "claim",
        "Take an approval's one use, or a supervisor command. Go on only if `won` is true.",
        _claim,
        Target,
        Claim,
        ClaimedState,
    ),
    Route(
        "POST",
        "/v1/requests/{id}/result",
        "reportResult",
        "Record how the claimed work ended.",
        lambda asker, given, body: asker.report(given.id, body),
        Target,
        Result,
    ),
    Route(
        "POST",
        "/v1/allowances",
        "claimIfAllowed",
        "Open and claim an approval in one call, if a rule or a grant allows it. If not, nobody is asked.",
        lambda asker, given, body: asker.claim_if_allowed(body, Claim(token=given.token)),
        Claiming,
        NewRequest,
        Allowance,
    ),
    Route(
        "POST",
        "/v1/withdrawals",
        "withdrawByKey",
        "Withdraw the request that a key names.",
        lambda asker, _, body: asker.withdraw_key(body),
        body=Withdrawal,
    ),
    Route(
        "POST",
        "/v1/rehearsals",
        "rehearse",
        "Fail if nobody could approve this action's calls. Nothing is stored or posted.",
        lambda asker, _, body: asker.rehearse(body),
        body=Rehearsal,
        answer=None,
        is_public=False,
    ),
    Route(
        "POST",
        "/v1/checks",
        "checkRun",
        "Learn whether a run is stopped, and collect the notes that people have left for it.",
        lambda asker, _, body: asker.check(body),
        body=Check,
        answer=RunState,
    ),
    Route(
        "POST",
        "/v1/remarks",
        "say",
        "Put a line in a run's thread.",
        lambda asker, _, body: asker.say(body),
        body=Remark,
        answer=None,
    ),
    Route(
        "POST",
        "/v1/files",
        "putFile",
        "Store a file of up to 10 MB. Put the answer in the `attachments` of that run's request or remark.",
        lambda asker, given, body: asker.put_file(given.run_id, given.name, body),
        NewFile,
        bytes,
        FileInfo,
    ),
    Route(
        "GET",
        "/v1/requests/{id}/files/{sha256}",
        "getFile",
        "Read a file that a person sent, as listed in the `attachments` of the request or of a command.",
        lambda asker, given, _: asker.get_file(given.id, given.sha256),
        SentFile,
        answer=bytes,
    ),
    Route(
        "POST",
        "/v1/reports",
        "reportDecision",
        "Record a decision that was made elsewhere, marked as the agent's word. It decides no request.",
        lambda asker, _, body: asker.record(body),
        body=ReportedDecision,
        answer=None,
    ),
    Route(
        "GET",
        "/v1/leases/{id}",
        "followLease",
        "Renew a lease, and wait for changes to any request that was opened with it.",
        lambda asker, given, _: asker.changes(given.id, given.cursor, given.wait),
        Following,
        answer=Changes,
    ),
    Route(
        "DELETE",
        "/v1/leases/{id}",
        "releaseLease",
        "End a lease, which withdraws its open requests that have no key.",
        lambda asker, given, _: asker.release(given.id),
        Target,
        answer=None,
    ),
]


# The OpenAPI document.

_REFERENCE = "#/components/schemas/{model}"
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {
                "code": {"enum": [kind.code for kind in HTTP_STATUS]},
                "message": {"type": "string"},
            },
        }
    },
}


def document() -> dict[str, Any]:
    public = [route for route in ROUTES if route.is_public]
    shapes = (shape for route in public for shape in (route.body, route.answer))
    models = dict.fromkeys(shape for shape in shapes if shape and issubclass(shape, BaseModel))
    _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    for schema in schemas["$defs"].values():
        if schema.get("additionalProperties") is False:  # Only what a client sends is so strict.
            _describe_defaults(schema["properties"])
    paths: dict[str, dict[str, Any]] = {}
    for route in public:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    return {
        "openapi": "3.1.0",
        "info": {"title": "hilbot", "version": version("hilbot"), "description": "Ask a person in Slack."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": {**schemas["$defs"], "Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_defaults(fields: dict[str, Any]) -> None:
    """Generators take a field with a `default` to be always there, and would make callers send every one."""
    for field in fields.values():
        if "const" not in field and (default := field.pop("default", None)) is not None:
            field["description"] = f"{field.get('description', '')} Default: {json.dumps(default)}.".lstrip()


def _operation(route: Route) -> dict[str, Any]:
    codes = ", ".join(f"{status} {kind.code}" for kind, status in HTTP_STATUS.items())
    done = (
        {"200": {"description": "Done.", **_content(route.answer)}}
        if route.answer
        else {"204": {"description": "Done."}}
    )
    operation = {
        "operationId": route.name,
        "summary": route.summary,
        "parameters": [
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in route.path else "query",
                "required": route.parameters.model_fields[name].is_required(),
                "schema": schema,
            }
            for name, schema in route.parameters.model_json_schema()["properties"].items()
        ],
        "responses": {**done, "default": {"description": codes, **_content("Error")}},
    }
    return operation | ({"requestBody": {"required": True, **_content(route.body)}} if route.body else {})


def _content(model: type[BaseModel] | type[bytes] | str) -> dict[str, Any]:
    if model is bytes:
        return {"content": {"application/octet-stream": {}}}
    name = model if isinstance(model, str) else model.__name__
    return {"content": {"application/json": {"schema": {"$ref": _REFERENCE.format(model=name)}}}}
