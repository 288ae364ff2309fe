"""How handlers reach the hub, in this process or over HTTP."""
