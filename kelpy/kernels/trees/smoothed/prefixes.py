"""Warns when a prefix on some labels, such as a relational mark, hides their words from the vectors."""

import re
import warnings
from collections.abc import Iterable

from kelpy.kernels.trees.smoothed.similarity import NodeSimilarity
from kelpy.structures.word_vectors import NO_ROW

# Ordinary words such as "non-profit" have prefixes too, but no one prefix is on so many.
MANY_LOST = 0.05  # of the nodes that would have a vector
FEWEST_LOST_LABELS = 3

_PREFIXED = re.compile(
    r"""
    (?P<outer>.+?) (?= LEX\#\# | COMP\#\# )                               # REL-LEX##cat::n
    | (?P<type>LEX\#\#)?+ (?P<inner>[^\W_]*+[\W_]++) (?<!::) (?=[^\W_])  # REL-cat, or LEX##REL-cat::n
    """,
    re.VERBOSE,
)


def warn_of_prefix(similarity: NodeSimilarity, unknown: Iterable[tuple[str, int]], n_known: int) -> None:
    """`unknown` has the labels without a vector, each with its number of nodes. `n_known` nodes have one."""
    lost: dict[str, dict[str, int]] = {}
    for label, n_nodes in unknown:
        if found := _PREFIXED.match(label):
            profile = similarity._profile((found["type"] or "") + label[found.end() :], True)
            if profile is not None and profile.head != NO_ROW:
                lost.setdefault(found["outer"] or found["inner"], {})[label] = n_nodes
    for prefix, labels in lost.items():
        n_lost = sum(labels.values())
        if len(labels) >= FEWEST_LOST_LABELS and n_lost >= MANY_LOST * (n_lost + n_known):
            warnings.warn(
                f"the prefix {prefix!r} costs {n_lost:,} nodes their vectors, so they are not smoothed. "
                f"Put it on the nodes around such a label as {next(iter(labels))!r}, and not on that itself",
                stacklevel=3,
            )
