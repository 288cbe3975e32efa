"""How the graph kernels number labels and features."""

from __future__ import annotations

from typing import NamedTuple

from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary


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

    def label(self, number: int) -> str:
        return self.labels.lookup(number) or "·"
