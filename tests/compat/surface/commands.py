"""Facts about the command line and the environment: commands, flags, arguments and settings."""

from enum import Enum

import typer

from hilbot.cli import app
from hilbot.settings import Settings


def facts():
    yield from _of_command("$ hilbot", typer.main.get_command(app))
    yield from (f"setting {name.upper()}" for name in Settings.model_fields)


def _of_command(name, command):
    yield name
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            labels = [f"argument {arguments.index(parameter) + 1}"]
        else:
            labels = [*parameter.opts, *parameter.secondary_opts]
        for label in labels:
            yield f"{name} takes {label}" + (" as a switch" if getattr(parameter, "is_flag", False) else "")
            if parameter.multiple or parameter.nargs == -1:
                yield f"{name} takes {label} many times"
            if isinstance(parameter.default, Enum):
                yield from (f"{name} takes {label} {choice.value}" for choice in type(parameter.default))
        if parameter.required:
            yield f"{name} requires {labels[0]}"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _of_command(f"{name} {word}", subcommand)
