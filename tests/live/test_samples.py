"""Whatever hilbot can show is among the live check's samples. If one of these fails, add to samples.py."""

import importlib
import inspect
import re
import sys
from pathlib import Path
from typing import get_args

from hilbot.cli.live.samples import draw_samples
from hilbot.core.kinds import Content
from hilbot.slack import render
from hilbot.slack.render.controls import CONTROLS


def renderers():
    """The public functions that draw a whole message or view."""
    folder = Path(render.__file__).parent
    for path in folder.rglob("[!_]*.py"):
        name = ".".join([render.__name__, *path.relative_to(folder).with_suffix("").parts])
        for _, function in inspect.getmembers(importlib.import_module(name), inspect.isfunction):
            if function.__module__ == name and function.__name__.startswith("draw_"):
                draws_message = "Drawn" in str(function.__annotations__["return"])
                if draws_message or re.search(r'"type": "(modal|home)"', inspect.getsource(function)):
                    yield function


def test_every_renderer_draws_a_sample():
    called, earlier = set(), sys.getprofile()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        draw_samples("C1")
    finally:
        sys.setprofile(earlier)

    drew = {function.__name__: inspect.unwrap(function).__code__ in called for function in renderers()}

    assert {"draw_card", "draw_modal", "draw_home"} <= drew.keys()
    assert [name for name, did in drew.items() if not did] == []


def test_every_kind_and_modal_has_a_sample():
    samples = draw_samples("C1")
    titles = {view["title"]["text"] for view in samples.views.values() if view["type"] == "modal"}

    assert {type(each.content) for each in samples.requests.values()} == set(get_args(get_args(Content)[0]))
    assert {control.modal.title for control in CONTROLS.values() if control.modal} <= titles
