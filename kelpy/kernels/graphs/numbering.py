"""How the graph kernels number labels and features."""

from __future__ import annotations

from typing import NamedTuple

from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidValueError
from kelpy._types import Indices, Numbers


class Numbering(NamedTuple):
    """It numbers labels, and features as tuples of numbers. Pickles of a fitted mapper hold one."""

    labels: Vocabulary
    features: Interner

    @classmethod
    def after(cls, known: Numbering | None) -> Numbering:
        """A new one, which keeps the known numbers and continues after them."""
        if known is None:
            return cls(Vocabulary(), Interner())
        return cls(Vocabulary(known.labels), Interner(known.features))

    @classmethod
    def restored(cls, labels: list[str], words: Numbers, starts: Indices) -> Numbering:
        """From a model file's labels and tuples, in the order of their numbers."""
        numbering = cls.after(None)
        numbering.labels.add_all([labels])
        numbering.features.add_all(words, starts)
        are_distinct = len(numbering.labels) == len(labels) and len(numbering.features) == len(starts) - 1
        if not (are_distinct and all(isinstance(label, str) for label in labels)):
            raise InvalidValueError("the labels must be texts, and neither they nor the features may repeat")
        return numbering

    def label(self, number: int) -> str:
        return self.labels.lookup(number) or "·"
