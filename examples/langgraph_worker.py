"""A LangGraph worker that exits while a person decides, and a receiver that starts it again.

python langgraph_worker.py work release-1.4    # Asks, and exits.
python langgraph_worker.py listen 8800         # The address in hilbot.toml's [[webhook]].
"""

import asyncio
import os
import sys
from typing import TypedDict

from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from hilbot import Pending, SlackHandler


class Release(TypedDict, total=False):
    region: str


async def work(job: str) -> None:
    import langsmith
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    from hilbot.adapters.langgraph import run

    def choose(release: Release) -> Release:
        return {"region": interrupt({"prompt": f"Where does {job} go?", "choices": ["eu", "us"]})}

    langsmith.configure(enabled=False)
    async with AsyncSqliteSaver.from_conn_string("checkpoints.db") as saver:
        graph = StateGraph(Release).add_node(choose).add_edge(START, "choose").compile(checkpointer=saver)
        config = {"configurable": {"thread_id": job}}
        started = (await graph.aget_state(config)).created_at
        try:
            release = await run(graph, None if started else {}, config, handler=SlackHandler(wait=False))
        except Pending:
            print(f"{job} waits for a person.")
        else:
            print(f"Released {job} in {release['region']}.")


async def wake(request: web.Request) -> web.Response:
    try:
        message = Webhook(os.environ["WORKER_WEBHOOK_SECRET"]).verify(
            await request.read(), dict(request.headers)
        )
    except WebhookVerificationError:
        return web.Response(status=401)
    # With a queue, put the job on it here. The adapter names each run after its graph's thread.
    worker = await asyncio.create_subprocess_exec(sys.executable, __file__, "work", message["data"]["run_id"])
    return web.Response(status=204 if await worker.wait() == 0 else 500)


if sys.argv[1] == "work":
    asyncio.run(work(sys.argv[2]))
else:
    app = web.Application()
    app.router.add_post("/hilbot", wake)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[2]), print=None)
