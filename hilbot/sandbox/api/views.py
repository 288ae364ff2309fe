"""The Web API methods for modals and App Home."""

import time
from typing import Any

from ..state.errors import ApiError
from ..state.model import APP_ID, BOT_ID, TEAM_ID, Json, OpenView, User
from ..state.workspace import Workspace
from .arguments import Arguments
from .content import view_content


class ViewsApi:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def open(self, arguments: Arguments) -> Json:
        wire = self._stored(arguments.structure("view"), "modal")
        return {"view": self._show(OpenView(self._redeem(arguments.required("trigger_id")), wire))}

    def update(self, arguments: Arguments) -> Json:
        view = self._workspace.views.get(arguments.required("view_id"))
        if view is None or view.closed:
            raise ApiError("not_found")
        if arguments.text("hash") not in ("", view.wire["hash"]):
            raise ApiError("hash_conflict")
        self.replace(view, arguments.structure("view"))
        return {"view": view.wire}

    def publish(self, arguments: Arguments) -> Json:
        user_id = arguments.required("user_id")
        if user_id not in self._workspace.users:
            raise ApiError("invalid_arguments", "user_id is not a user")
        wire = self._workspace.homes[user_id] = self._stored(arguments.structure("view"), "home")
        self._workspace.changes.announce()
        return {"view": wire}

    def replace(self, view: OpenView, content: Any) -> None:
        view.wire = {**self._stored(content, "modal"), "id": view.wire["id"]}
        self._workspace.changes.announce()

    def push(self, below: OpenView, content: Any) -> None:
        if below.below and below.below.below:
            raise ApiError("push_limit_reached")
        self._show(OpenView(below.user, self._stored(content, "modal"), below))

    def close(self, view: OpenView, *, whole_stack: bool = False) -> None:
        view.closed = True
        if self._workspace.modal_on_screen.get(view.user.id) is view:
            del self._workspace.modal_on_screen[view.user.id]
            if view.below:
                self._workspace.modal_on_screen[view.user.id] = view.below
        if whole_stack and view.below:
            self.close(view.below, whole_stack=True)
        self._workspace.changes.announce()

    def _show(self, view: OpenView) -> Json:
        self._workspace.views[view.wire["id"]] = self._workspace.modal_on_screen[view.user.id] = view
        self._workspace.changes.announce()
        return view.wire

    def _stored(self, content: Any, kind: str) -> Json:
        return {
            **view_content(content, kind),
            "id": self._workspace.new_id("V"),
            "hash": self._workspace.new_ts(),
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "state": {"values": {}},
        }

    def _redeem(self, trigger_id: str) -> User:
        trigger = self._workspace.triggers.get(trigger_id)
        if trigger is None:
            raise ApiError("invalid_trigger_id")
        if trigger.used:
            raise ApiError("exchanged_trigger_id")
        if time.monotonic() > trigger.expires:
            raise ApiError("expired_trigger_id")
        trigger.used = True
        return trigger.user
