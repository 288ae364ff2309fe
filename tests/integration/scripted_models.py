"""A model on loopback that makes given calls in each vendor's protocol: commands, or (tool, input)."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer


class ScriptedModel:
    def __init__(self, commands):
        self._commands = commands
        self.url = ""
        self.heard = ""  # The last conversation that the agent sent with its tools.

    def _next(self, body, conversation, result_marker):
        """The call's number, and its command. That is None once all are made, or with no tools on offer."""
        if not body.get("tools"):
            return 0, None
        self.heard = json.dumps(body[conversation], ensure_ascii=False)
        number = self.heard.count(f'{result_marker}"')
        return number, self._commands[number] if number < len(self._commands) else None

    async def anthropic(self, request):
        number, command = self._next(await request.json(), "messages", '"tool_result')
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if command:
            tool, given = _call(command, "Bash", "command")
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
        ending = {"stop_reason": "tool_use" if command else "end_turn"}
        return _stream(
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        )

    async def openai(self, request):
        number, command = self._next(await request.json(), "input", "_call_output")
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if command:
            tool, given = _call(command, "exec_command", "cmd")
            item = {"call_id": f"call_{number}", "name": tool}
            if isinstance(given, str):
                item |= {"type": "custom_tool_call", "input": given}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(given)}
        return _stream(
            {"type": "response.created", "response": {"id": f"r{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}"}},
        )

    async def google(self, request):
        _, command = self._next(await request.json(), "contents", '"functionResponse')
        tool, given = _call(command, "run_shell_command", "command")
        call = {"functionCall": {"name": tool, "args": given}}
        content = {"role": "model", "parts": [call if command else {"text": "Done."}]}
        answer = {"candidates": [{"content": content, "finishReason": "STOP"}]}
        return _stream(answer) if "stream" in request.path else web.json_response(answer)


def _call(command, shell, argument):
    return command if isinstance(command, tuple) else (shell, {argument: command})


def _stream(*events):
    lines = (f"event: {it['type']}\n" if "type" in it else "" for it in events)
    text = "".join(f"{name}data: {json.dumps(it)}\n\n" for name, it in zip(lines, events, strict=True))
    return web.Response(text=text, content_type="text/event-stream")


@asynccontextmanager
async def scripted_model(*commands):
    model, application = ScriptedModel(commands), web.Application(client_max_size=10**8)
    application.router.add_post("/v1/messages", model.anthropic)
    application.router.add_post("/v1/responses", model.openai)
    application.router.add_post("/v1beta/models/{call}", model.google)
    async with TestServer(application) as server:
        model.url = str(server.make_url("")).rstrip("/")
        yield model
