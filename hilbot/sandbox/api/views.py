"""The Web API methods for modals and App Home."""

import time
from typing import Any

from ..state.model import APP_ID, BOT_ID, TEAM_ID, ApiError, Json, OpenView, Trigger
from ..state.workspace import Workspace
from .arguments import Arguments
from .content import view_content


class ViewsApi:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def open(self, arguments: Arguments) -> Json:
        wire = self._stored(arguments.structure("view"), "modal")
        return {"view": self._show(OpenView(self._redeem(arguments.required("trigger_id")).user, wire))}

    def push_by_trigger(self, arguments: Arguments) -> Json:
        """Only a trigger from inside a modal that is still open can add to its stack."""
        below = self._redeem(arguments.required("trigger_id")).modal
        if below is None or below.closed:
            raise ApiError("not_found")
        return {"view": self.push(below, arguments.structure("view"))}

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
        wire = self._stored(arguments.structure("view"), "home")
        if earlier := self._workspace.homes.get(user_id):
            if arguments.text("hash") not in ("", earlier["hash"]):
                raise ApiError("hash_conflict")
            wire |= _place_of(earlier)
        self._workspace.homes[user_id] = wire
        self._workspace.changes.announce()
        return {"view": wire}

    def replace(self, view: OpenView, content: Any) -> None:
        view.wire = {**self._stored(content, "modal"), **_place_of(view.wire)}
        self._workspace.changes.announce()

    def push(self, below: OpenView, content: Any) -> Json:
        if below.below and below.below.below:
            raise ApiError("push_limit_reached")
        place = {"root_view_id": below.wire["root_view_id"], "previous_view_id": below.wire["id"]}
        return self._show(OpenView(below.user, self._stored(content, "modal") | place, below))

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
        view_id = self._workspace.new_id("V")
        return {
            **view_content(content, kind),
            "id": view_id,
            "root_view_id": view_id,
            "previous_view_id": None,
            "hash": self._workspace.new_ts(),
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "state": {"values": {}},
        }

    def _redeem(self, trigger_id: str) -> Trigger:
        trigger = self._workspace.triggers.get(trigger_id)
        if trigger is None:
            raise ApiError("invalid_trigger_id")
        if trigger.used:
            raise ApiError("exchanged_trigger_id")
        if time.monotonic() > trigger.expires:
            raise ApiError("expired_trigger_id")
        trigger.used = True
        return trigger


def _place_of(wire: Json) -> Json:
    """What a view keeps when its content is replaced."""
    return {key: wire[key] for key in ("id", "root_view_id", "previous_view_id")}
