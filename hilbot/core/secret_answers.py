"""A form's secret answers are kept only until its agent has them."""

from .kinds import Content, Form
from .masking import MASK, is_secret_name
from .request import Request


def are_asked_for(content: Content) -> bool:
    return isinstance(content, Form) and any(
        field.secret or is_secret_name(field.name) for field in content.fields
    )


def remove(request: Request) -> bool:
    """Mask them in the stored answer of a request that has ended. False if that changes nothing."""
    form, ending = request.content, request.ending
    if ending is None or not isinstance(form, Form) or not are_asked_for(form):
        return False
    answer = ending.value if isinstance(ending.value, dict) else {}
    masks = {field.name: MASK for field in form.fields if field.holds_secret(answer.get(field.name))}
    if masks:
        request.ending = ending.model_copy(update={"value": answer | masks})
    # A later attempt goes too, as a replay that starts afresh must not come upon it.
    if is_removed := bool(masks) or form.correction is not None:
        request.secrets_removed = True
    return is_removed
