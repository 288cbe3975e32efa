"""Which nodes of a tree are words, and which words a label holds."""

import re

from kelpy._types import SampleCollection
from kelpy.structures.collection import as_samples
from kelpy.structures.examples import select
from kelpy.structures.flat.node_vectors import word_flags
from kelpy.structures.flat.trees import TREE
from kelpy.structures.tree import flat_form
from kelpy.structures.words.spelling import bare_word

COMPOSED = re.compile(
    r"COMP##(?P<relation>[^<]*)<(?P<head>.+?::(?:[^,:]+|[,:])),(?P<modifier>.+)>", re.DOTALL
)
ROOTS_HEAD = "*::*"  # stands for the head that a sentence's root lacks


def words_in(label: str, is_word: bool) -> tuple[str, ...]:
    if composed := COMPOSED.fullmatch(label):
        return tuple(word for word in composed.group("head", "modifier") if word != ROOTS_HEAD)
    return (bare_word(label),) if is_word else ()


def words_of(samples: SampleCollection, representation: str | None = None) -> set[str]:
    """List the words in a collection's trees, so that `WordVectors.read` can keep only their vectors.

    A word is a node labelled ``LEX##lemma::pos`` or ``lemma::pos``; in a tree with no such label, a leaf.

    Parameters
    ----------
    samples : collection of samples
        Trees, or examples that have trees.
    representation : str, optional
        The part of each example to read. By default, it is the only tree.

    Returns
    -------
    set of str

    Examples
    --------
    >>> import kelpy
    >>> sorted(kelpy.words_of(["(NP (D a) (N cat))", "(LEX##run::v POS##VB)"]))
    ['a', 'cat', 'run::v']
    """
    nodes: set[tuple[str, bool]] = set()
    for tree in select(as_samples(samples), representation, TREE):
        labels, arities = flat_form(tree)
        nodes.update(zip(labels, word_flags(labels, arities), strict=True))
    return {word for label, is_word in nodes for word in words_in(label, is_word)}
