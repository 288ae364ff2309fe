"""The objects with which a test drives the sandbox. `hilbot.sandbox` exports them."""
