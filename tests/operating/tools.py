"""The command line, without the second that a process takes to start, and the metrics."""

import asyncio

import aiohttp
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from hilbot import HilbotError
from hilbot.cli import app
from tests.harness import audit


async def command(*arguments):
    """The exit code, stdout and stderr."""
    result = await asyncio.to_thread(CliRunner().invoke, app, arguments)
    if isinstance(result.exception, HilbotError):
        return 2, result.stdout, str(result.exception)
    assert isinstance(result.exception, SystemExit | None), result.exception
    return result.exit_code, result.stdout, result.stderr


async def pending(*options):
    headings, *rows = [line.split("\t") for line in (await command("pending", *options))[1].splitlines()] or [
        []
    ]
    return [dict(zip(headings, row, strict=True)) for row in rows]


async def get(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


async def metrics(server):
    """Each value, by its name, or by its name and labels' values in the order of the labels' names."""
    families = text_string_to_metric_families((await get(f"{server.url}/metrics"))[1])
    return {
        (each.name, *(value for _, value in sorted(each.labels.items())))
        if each.labels
        else each.name: each.value
        for family in families
        for each in family.samples
    }


def notes(kind):
    return [event for event in audit("HIL_NOTE") if event.kind == kind]
