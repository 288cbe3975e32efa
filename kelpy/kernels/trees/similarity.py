"""The similarities between node labels that the smoothed partial tree kernel takes."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, NamedTuple

from kelpy import _checks
from kelpy._errors import InvalidTypeError
from kelpy.kernels.parameters import Parameterized
from kelpy.kernels.trees.walk import TREE
from kelpy.structures.collection import as_samples
from kelpy.structures.examples import select
from kelpy.structures.tree import flat_form
from kelpy.structures.word_vectors import WordVectors, row_of, split_word

OPERATORS = ("sum", "product", "dilation")  # in the order of word_space.pyx

_MARKED_WORD = re.compile(r"LEX##.+|(?![A-Z]+##).+::.+", re.DOTALL)
_COMPOSED = re.compile(r"COMP##([^<]*)<(.+?::(?:[^,:]+|[,:])),(.+)>", re.DOTALL)


class Profile(NamedTuple):
    """What σ needs to know of a node. Nodes of different groups have σ = 0.

    Within a group, σ is 1 for equal labels or equal lemmas; else 0 if the tags differ; else the cosine.
    """

    group: Hashable
    lemma: str | None = None
    tag: str | None = None
    head: int = -1  # rows of the word vectors; a word has only a head
    modifier: int = -1


class NodeSimilarity(Parameterized):
    _spec_type_key = "type"

    def _space(self) -> tuple[WordVectors | None, str]:
        """Check the parameters, and return the vectors and the operator that composes them."""
        raise NotImplementedError

    def _profile(self, label: str, is_word: bool) -> Profile | None:
        """None for a node that is like no other label."""
        raise NotImplementedError


class ExactSimilarity(NodeSimilarity):
    """0 for different labels; with `ignore_pos`, 1 for words with one lemma."""

    _spec_type = "exactMatching"
    _own_spec_keys: ClassVar[Mapping[str, str]] = {"ignore_pos": "ignorePosOnLexicals"}

    def __init__(self, *, ignore_pos: bool = False) -> None:
        self.ignore_pos = ignore_pos

    def _space(self) -> tuple[WordVectors | None, str]:
        _checks.flag("ignore_pos", self.ignore_pos)
        return None, "sum"

    def _profile(self, label: str, is_word: bool) -> Profile | None:
        lemma = split_word(label.removeprefix("LEX##"))[0]
        return Profile(("lemma", lemma), lemma) if is_word and self.ignore_pos else None


class LexicalSimilarity(NodeSimilarity):
    """The cosine of two words' vectors, floored at 0.

    It is 0 if either has no vector, or if `same_pos` and their parts of speech differ. With `ignore_pos`,
    words with one lemma have 1. A word is a node labelled ``LEX##lemma::pos`` or ``lemma::pos``; in a tree
    with no such label, a leaf.
    """

    _spec_type = "lexical_similarity"
    _own_spec_keys: ClassVar[Mapping[str, str]] = {
        "same_pos": "!allowDifferentPOS",
        "ignore_pos": "ignorePosInLemmaMatches",
    }

    def __init__(self, vectors: WordVectors, *, same_pos: bool = True, ignore_pos: bool = False) -> None:
        self.vectors, self.same_pos, self.ignore_pos = vectors, same_pos, ignore_pos

    def _space(self) -> tuple[WordVectors | None, str]:
        _checks.flag("same_pos", self.same_pos)
        _checks.flag("ignore_pos", self.ignore_pos)
        return _checked_vectors(self.vectors), "sum"

    def _profile(self, label: str, is_word: bool) -> Profile | None:
        return _word_profile(label, self.vectors, self.same_pos, self.ignore_pos) if is_word else None


class CompositionalSimilarity(NodeSimilarity):
    """The cosine of the composed vectors of ``COMP##relation<head,modifier>`` nodes (Annesi et al. 2014).

    From unit vectors h and m, `operator` makes "sum" h + m, "product" h ⊙ m, or "dilation" h + (h·m) m.
    One missing vector is replaced by the other. `same_pos` needs both parts of speech equal, and
    `same_relation` the relation. With `smooth_words`, words are compared as by `LexicalSimilarity`.
    """

    _spec_type = "compositional"
    _own_spec_keys: ClassVar[Mapping[str, str]] = {"same_pos": "posRestriction"}

    def __init__(
        self,
        vectors: WordVectors,
        *,
        operator: str = "sum",
        same_pos: bool = True,
        same_relation: bool = False,
        smooth_words: bool = True,
    ) -> None:
        self.vectors, self.operator, self.same_pos = vectors, operator, same_pos
        self.same_relation, self.smooth_words = same_relation, smooth_words

    def _space(self) -> tuple[WordVectors | None, str]:
        for name in ("same_pos", "same_relation", "smooth_words"):
            _checks.flag(name, getattr(self, name))
        return _checked_vectors(self.vectors), _checks.choice("operator", self.operator, OPERATORS)

    def _profile(self, label: str, is_word: bool) -> Profile | None:
        if not (composed := _COMPOSED.fullmatch(label)):
            smoothed = is_word and self.smooth_words
            return _word_profile(label, self.vectors, self.same_pos, False) if smoothed else None
        relation, *words = composed.groups()
        rows = [row for word in words if (row := row_of(self.vectors, word)) >= 0]
        tags = tuple(split_word(word)[1] for word in words) if self.same_pos else None
        group = ("composed", tags, relation if self.same_relation else None)
        return Profile(group, head=rows[0], modifier=rows[-1]) if rows else None


def _word_profile(label: str, vectors: WordVectors, same_pos: bool, ignore_pos: bool) -> Profile | None:
    lemma, tag = split_word(label.removeprefix("LEX##"))
    row, tag = row_of(vectors, label), tag if same_pos else None
    if ignore_pos:  # equal lemmas cross the parts of speech, so all the words are one group
        return Profile(("word",), lemma, tag, row)
    return Profile(("word", tag), head=row) if row >= 0 else None


def _checked_vectors(vectors: Any) -> WordVectors:
    if not isinstance(vectors, WordVectors):
        raise InvalidTypeError(
            f"vectors must be WordVectors, not {type(vectors).__name__}: use WordVectors.read(path), "
            "WordVectors.from_gensim(model) or WordVectors(words, matrix)"
        )
    return vectors


def is_marked_word(label: str) -> bool:
    return _MARKED_WORD.fullmatch(label) is not None


def words_in(label: str, is_word: bool) -> tuple[str, ...]:
    if composed := _COMPOSED.fullmatch(label):
        return tuple(word for word in composed.groups()[1:] if word != "*::*")
    return (label.removeprefix("LEX##"),) if is_word else ()


def words_of(samples: Any, representation: str | None = None) -> set[str]:
    """The words in a collection's trees, for ``WordVectors.read(path, words=...)``."""
    nodes: set[tuple[str, bool]] = set()
    for tree in select(as_samples(samples), representation, TREE):
        labels, arities = flat_form(tree)
        is_word = list(map(is_marked_word, labels))
        if not any(is_word):
            is_word = [arity == 0 for arity in memoryview(arities).cast("i")]
        nodes.update(zip(labels, is_word, strict=True))
    return {word for node in nodes for word in words_in(*node)}
