"""`relate`, which marks what two trees have in common."""

import warnings
from collections.abc import Collection, Set
from typing import Any

from kelpy import _checks
from kelpy._core.parsers import tree_edits
from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy.kernels.pairs.anchors import Similarity, TreeWords, anchors
from kelpy.kernels.trees.smoothed.similarity import NODE_SIMILARITY
from kelpy.structures.examples import keys_read, select
from kelpy.structures.flat.trees import TREE
from kelpy.structures.pair import Pair
from kelpy.structures.tree import Tree, carrying, flat_form, from_flat

_NOTHING_TO_MARK = (
    "these trees share words, but only words are near those, and words keep their labels. "
    "For 'lct', pass down=1, which marks a word's tag and relation. 'loct' has nothing to mark"
)


def relate(
    first: object,
    second: object,
    *,
    representation: str | None = None,
    up: int = 2,
    down: int = 0,
    prefix: str = "REL-",
    ignore: Collection[str] = (),
    similarity: Similarity | None = None,
    threshold: float = 1,
) -> Pair[Any]:
    """Pair two trees, and mark the nodes around the words that they share.

    A kernel on pairs compares question with question and answer with answer. The marks are what tells it
    how the two members of one pair bear on each other.

    A word is a node labelled ``LEX##lemma::pos`` or ``lemma::pos``; in a tree with no such label, a leaf.
    It is an *anchor* if the other tree has a word with its lemma, or a similar one. Words are never marked,
    so they keep their vectors.

    Parameters
    ----------
    first, second : tree or example
        The two texts. Neither is changed.
    representation : str, optional
        The part of each example to mark. By default, it is the only tree.
    up, down : int, default 2 and 0
        How many levels above and below an anchor are marked. Where words are inner nodes, as in "lct",
        ``down=1`` marks their tag and relation.
    prefix : str, default "REL-"
        What comes before a marked node's label, once however many anchors are near.
    ignore : collection of str, optional
        The lemmas that are never anchors, such as stop words. A set is quickest.
    similarity : similarity or callable, optional
        As in `SmoothedPartialTreeKernel`. A function takes the labels of a word from each tree.
    threshold : float above 0, default 1
        The least similarity that makes an anchor.

    Returns
    -------
    Pair
        The marked trees; or for examples, dicts in which the marked tree replaces the old one.

    References
    ----------
    Severyn and Moschitti (2012). Structural relationships for large-scale learning of answer re-ranking.

    Examples
    --------
    >>> import kelpy
    >>> pair = kelpy.relate("(S (NP (N owls)) (VP (V hunt)))", "(NP (J old) (N owls))")
    >>> print(*pair, sep=", ")
    (S (REL-NP (REL-N owls)) (VP (V hunt))), (REL-NP (J old) (REL-N owls))
    """
    up = _checks.whole("up", up, 0)
    down = _checks.whole("down", down, 0)
    threshold = _checks.positive("threshold", threshold)
    if not (isinstance(prefix, str) and prefix):
        raise InvalidValueError(f"prefix must be text that is not empty, not {prefix!r}")
    trees = select([first, second], representation, TREE)
    words = [TreeWords.of(tree) for tree in trees]
    ignore = _lemma_set(ignore)
    similarity = NODE_SIMILARITY.checked("similarity", similarity)
    found = anchors(words[0], words[1], ignore, similarity, threshold)
    marked = [_marked(*side, up, down, prefix) for side in zip(trees, words, found, strict=True)]
    if (up or down) and any(found) and marked == trees and trees[0].n_nodes > 1:
        warnings.warn(_NOTHING_TO_MARK, stacklevel=2)
    return Pair(_replaced(first, representation, marked[0]), _replaced(second, representation, marked[1]))


def _lemma_set(ignore: Any) -> Set[str]:
    if isinstance(ignore, Set):
        return ignore
    if isinstance(ignore, str) or not isinstance(ignore, Collection):  # an iterator would serve only one call
        raise InvalidTypeError(f"ignore must be a set or a list of lemmas, not this {type(ignore).__name__}")
    return frozenset(ignore)


def _marked(tree: Tree, words: TreeWords, anchor_nodes: list[int], up: int, down: int, prefix: str) -> Tree:
    if not anchor_nodes:
        return tree
    labels, arities = flat_form(tree)
    n_nodes = len(labels)
    roles = bytearray([tree_edits.PLAIN]) * n_nodes
    for node in words.nodes:
        roles[node] = tree_edits.WORD
    for node in anchor_nodes:
        roles[node] = tree_edits.ANCHOR
    levels = min(up, n_nodes), min(down, n_nodes)
    labels = tree_edits.marked(labels, arities, bytes(roles), *levels, prefix.__add__)
    return carrying(from_flat(labels, arities), words.vectors)


def _replaced(sample: Any, representation: str | None, tree: Tree) -> Any:
    """The sample with `tree` in the place where `select` found one."""
    if isinstance(sample, Pair):
        return Pair(sample.first, sample.second, _replaced(sample.representations, representation, tree))
    if not hasattr(sample, "keys"):
        return tree
    parts = dict(sample)
    [key] = keys_read(parts, representation, TREE)
    parts[key] = tree
    return parts
