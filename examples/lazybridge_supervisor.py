"""A person between a researcher and a writer. Reply `retry researcher: add sources`, and then continue."""

from lazybridge import Agent, Session, Store
from lazybridge.testing import MockAgent

from hilbot.adapters.lazybridge import supervisor_agent


def search(query: str) -> str:
    """Search the archive."""
    return f"Two papers mention {query}."


# These stand in for agents with real models.
researcher = MockAgent(["Three risks.", "Three risks, with sources."], name="researcher", cycle=True)
writer = MockAgent(lambda env: f"Article: {env.task}", name="writer")

store = Store()
store.write("audience", "the board")

supervisor = supervisor_agent(tools=[search], agents=[researcher], store=store, session=Session())
result = Agent.chain(researcher, supervisor, writer)("AI safety report")
print(result.text() if result.ok else result.error.message)
