"""Guards to patch out of the bots, to show that the checker notices. The product has no such switch."""

from unittest.mock import patch


def one_use() -> list:
    """Each claim of an approval wins."""
    from hilbot.core import lifecycle

    claim = lifecycle.claim

    def claim_again(step, token):
        step.request.use = None
        claim(step, token)

    return [patch.object(lifecycle, "claim", claim_again)]


def look_before_resend() -> list:
    """A post whose response was lost is sent again blindly, and a duplicate is never deleted."""
    from hilbot.slack.outbound.sender import Sender
    from hilbot.store import outbox

    add = outbox.add

    async def see_nothing(self, job):
        return []

    def add_all_but_deletions(tx, thread_id, channel, *items):
        add(tx, thread_id, channel, *(item for item in items if item.kind != "delete"))

    return [
        patch.object(Sender, "_since_last_try", see_nothing),
        patch.object(outbox, "add", add_all_but_deletions),
    ]


def already_ended() -> list:
    """A click decides a request that has ended."""
    from hilbot.core import transitions

    apply = transitions.apply

    def apply_regardless(step, attempt):
        ending, step.request.ending = step.request.ending, None
        apply(step, attempt)
        step.request.ending = step.request.ending or ending

    return [patch.object(transitions, "apply", apply_regardless)]


def grant_limit() -> list:
    """A grant's uses are never counted."""
    from hilbot.hub import grants

    return [patch.object(grants, "count_use", lambda tx, now, grant: None)]


def budget_limit() -> list:
    """A budget is checked, and never charged."""
    from hilbot.hub import budgets

    return [patch.object(budgets, "charge", lambda tx, now, request, matches: None)]


def stop_voids() -> list:
    """An approval that was given before a stop can be claimed after it."""
    from hilbot.hub import approvals

    why_void = approvals.why_void

    def unless_stopped(*args, **options):
        why = why_void(*args, **options)
        return None if why and why.stop else why

    return [patch.object(approvals, "why_void", unless_stopped)]


def webhook_retries() -> list:
    """A message that was refused counts as taken."""
    from hilbot.hub import webhooks

    finish = webhooks.finish

    def finish_as_taken(tx, webhook, batch, results, now):
        finish(tx, webhook, batch, dict.fromkeys(results), now)

    return [patch.object(webhooks, "finish", finish_as_taken)]


GUARDS = {
    "one-use": one_use,
    "look-before-resend": look_before_resend,
    "already-ended": already_ended,
    "grant-limit": grant_limit,
    "budget-limit": budget_limit,
    "stop-voids": stop_voids,
    "webhook-retries": webhook_retries,
}
