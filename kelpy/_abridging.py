"""Cuts long texts short, for messages and for the names of features."""

from collections.abc import Iterable

NAME_WIDTH = 100  # characters
_ELLIPSIS = "..."


def abridged(pieces: Iterable[str], width: int = NAME_WIDTH) -> str:
    """The pieces joined, in at most `width` characters. It reads only as many as there is room for."""
    text = ""
    for piece in pieces:
        text += piece
        if len(text) > width:
            return text[: width - len(_ELLIPSIS)] + _ELLIPSIS
    return text
