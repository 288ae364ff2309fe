"""A stop that gets out of lazybridge's tool loop."""

from lazybridge import ConcludeSignal

from hilbot import RunStopped as _RunStopped


class RunStopped(_RunStopped, ConcludeSignal):
    """The loop gives every error to the model, except a `ConcludeSignal`.

    A plain signal would pass for the task's answer. This one is also an `Exception`, and so the engine
    returns an error envelope.
    """

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.message = str(self)
