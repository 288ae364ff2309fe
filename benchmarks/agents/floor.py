"""The least that a durable, audited answer can cost: a handler that commits one hash-chained row."""

import hashlib
import json
import sqlite3
import sys

from aiohttp import web

database = sqlite3.connect("floor.db", isolation_level=None)
database.execute("PRAGMA journal_mode=WAL")
database.execute("PRAGMA synchronous=FULL")
database.execute("CREATE TABLE chain (seq INTEGER PRIMARY KEY, body TEXT, hash TEXT)")


async def record(request: web.Request) -> web.Response:
    body = json.dumps(await request.json(), sort_keys=True)
    database.execute("BEGIN IMMEDIATE")
    (previous,) = database.execute("SELECT hash FROM chain ORDER BY seq DESC LIMIT 1").fetchone() or ("",)
    hashed = hashlib.sha256((previous + body).encode()).hexdigest()
    database.execute("INSERT INTO chain (body, hash) VALUES (?, ?)", (body, hashed))
    database.execute("COMMIT")
    return web.json_response({"hash": hashed})


async def ready(_: web.Request) -> web.Response:
    return web.Response()


app = web.Application()
app.add_routes([web.post("/", record), web.get("/", ready)])
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None)
