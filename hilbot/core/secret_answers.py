"""A form's secret answers are kept only for as long as an agent may still need them."""

from .kinds import Content, Form
from .masking import MASK, is_secret_name
from .request import Request


def removable(content: Content, key: str | None) -> list[str]:
    """The fields whose answers can go once the agent has had them. A key must be able to replay them all."""
    if key is not None or not isinstance(content, Form):
        return []
    return [field.name for field in content.fields if field.secret or is_secret_name(field.name)]


def remove(request: Request) -> bool:
    """Mask them in the stored answer. False if it held none."""
    ending = request.ending
    if ending is None or not isinstance(answer := ending.value, dict):
        return False
    masks = {name: MASK for name in removable(request.content, request.key) if name in answer}
    request.ending = ending.model_copy(update={"value": answer | masks})
    return bool(masks)
