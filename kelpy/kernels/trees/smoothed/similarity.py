"""The similarities between node labels that the smoothed partial tree kernel takes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from kelpy._errors import InvalidTypeError
from kelpy._parameters import FLAG, Choice, Domain, OrNone, SpecForm, parameter
from kelpy.kernels.parameters import Parameterized, registered
from kelpy.kernels.trees.smoothed.words import COMPOSED
from kelpy.storage.registry import SIMILARITY_TYPE_KEY
from kelpy.structures.word_vectors import NO_ROW, WordVectors, row_of
from kelpy.structures.words.spelling import lemma_and_tag, split_word

OPERATORS = ("sum", "product", "dilation")  # in the order of word_space.pyx


class NodeProfile(NamedTuple):
    """What σ needs to know of a node. Nodes of different groups have σ = 0.

    Within a group, σ is 1 for equal labels or equal lemmas; else 0 if the tags differ; else the cosine.
    """

    group: Hashable
    lemma: str | None = None
    tag: str | None = None
    head: int = NO_ROW  # rows of the word vectors; a word has only a head
    modifier: int = NO_ROW


class WordSpace(NamedTuple):
    vectors: WordVectors | None
    operator: str = "sum"  # that composes a head's vector with its modifier's


class _SomeVectors(Domain):
    spec_form = SpecForm.WORD_SPACE

    def checked(self, name: str, value: object) -> WordVectors:
        if not isinstance(value, WordVectors):
            raise InvalidTypeError(
                f"{name} must be WordVectors, not {type(value).__name__}: use WordVectors.read(path), "
                "WordVectors.from_gensim(model) or WordVectors(words, matrix)"
            )
        return value


class NodeSimilarity(Parameterized):
    """One that goes by labels defines the two methods, for `VectorScores`."""

    _spec_type_key = SIMILARITY_TYPE_KEY

    def _space(self) -> WordSpace:
        raise NotImplementedError

    def _profile(self, label: str, is_word: bool) -> NodeProfile | None:
        """None for a node that is like no other label."""
        raise NotImplementedError


class _ASimilarity(Domain):
    spec_form = SpecForm.SIMILARITY

    def checked(self, name: str, value: object) -> object:
        if isinstance(value, NodeSimilarity):
            return value._checked()
        if not callable(value) or isinstance(value, type):
            raise InvalidTypeError(
                f"{name} must be a function of two labels, or an object such as "
                f"LexicalSimilarity(vectors), not {value!r}"
            )
        return value


NODE_SIMILARITY = OrNone(_ASimilarity())


@registered("ExactSimilarity", spec="exactMatching")
class ExactSimilarity(NodeSimilarity):
    """The similarity without vectors, for `SmoothedPartialTreeKernel`.

    ``σ(x, y) = 0`` for different labels

    Parameters
    ----------
    ignore_pos : bool, default False
        Whether words with one lemma have σ = 1, whatever their parts of speech.

    Examples
    --------
    >>> import kelpy
    >>> similarity = kelpy.ExactSimilarity(ignore_pos=True)
    >>> kelpy.SmoothedPartialTreeKernel(similarity=similarity, lam=1, mu=1).value("(run::n)", "(run::v)")
    1.0
    """

    ignore_pos: bool = parameter(FLAG, default=False, key="ignorePosOnLexicals")

    def _space(self) -> WordSpace:
        return WordSpace(None)

    def _profile(self, label: str, is_word: bool) -> NodeProfile | None:
        lemma, _ = lemma_and_tag(label)
        return NodeProfile(("lemma", lemma), lemma) if is_word and self.ignore_pos else None


@registered("LexicalSimilarity", spec="lexical_similarity")
class LexicalSimilarity(NodeSimilarity):
    """The similarity of words by their vectors, for `SmoothedPartialTreeKernel`.

    ``σ(x, y) = max(0, cos(vector(x), vector(y)))``, or 0 if either has no vector

    A word is a node labelled ``LEX##lemma::pos`` or ``lemma::pos``; in a tree with no such label, a leaf.
    Other nodes match by label.

    Parameters
    ----------
    vectors : WordVectors
        A word is looked up as ``lemma::pos``, then as its lemma, and then as that in lower case.
    same_pos : bool, default True
        Whether words with different parts of speech have σ = 0.
    ignore_pos : bool, default False
        Whether words with one lemma have σ = 1, whatever their parts of speech.

    Examples
    --------
    >>> import kelpy
    >>> similarity = kelpy.LexicalSimilarity(kelpy.WordVectors(["car", "truck"], [[1, 0], [3, 4]]))
    >>> kernel = kelpy.SmoothedPartialTreeKernel(similarity=similarity, lam=1, mu=1)
    >>> kernel.gram(["(car::n)"], ["(truck::n)", "(truck::v)"]).round(3)
    array([[0.6, 0. ]])
    """

    vectors: WordVectors = parameter(_SomeVectors(), kw_only=False, key="wordspace")
    same_pos: bool = parameter(FLAG, default=True, key="allowDifferentPOS", negated=True)
    ignore_pos: bool = parameter(FLAG, default=False, key="ignorePosInLemmaMatches")

    def _space(self) -> WordSpace:
        return WordSpace(self.vectors)

    def _profile(self, label: str, is_word: bool) -> NodeProfile | None:
        return _word_profile(label, self.vectors, self.same_pos, self.ignore_pos) if is_word else None


@registered("ContextualSimilarity", spec="contextual")
class ContextualSimilarity(NodeSimilarity):
    """The similarity of words by the vectors that their trees carry, for `SmoothedPartialTreeKernel`.

    ``σ(x, y) = max(0, cos(vector(x), vector(y)))``, even where the labels are equal

    `Tree.with_vectors` or `with_vectors` gives each occurrence of a word its own vector, such as a
    transformer's. A tree without vectors is an error. A word matches only words, and none if its vector is
    zero. Other nodes match by label.

    Parameters
    ----------
    same_pos : bool, default True
        Whether words with different parts of speech, as in ``lemma::pos``, have σ = 0.

    Examples
    --------
    >>> import kelpy
    >>> bank = kelpy.Tree("bank")
    >>> kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.ContextualSimilarity(), lam=1, mu=1)
    >>> round(kernel.value(bank.with_vectors([[1, 0]]), bank.with_vectors([[3, 4]])), 3)
    0.6
    """

    same_pos: bool = parameter(FLAG, default=True, kw_only=False, key="allowDifferentPOS", negated=True)


@registered("CompositionalSimilarity", spec="compositional")
class CompositionalSimilarity(NodeSimilarity):
    """The similarity of ``COMP##relation<head,modifier>`` nodes, for `SmoothedPartialTreeKernel`.

    ``σ(x, y) = max(0, cos(compose(x), compose(y)))``

    The trees "cgrct" and "clct" have such nodes. If one of a node's two words has no vector, the other's
    stands in for it.

    Parameters
    ----------
    vectors : WordVectors
        As in `LexicalSimilarity`.
    operator : {"sum", "product", "dilation"}, default "sum"
        From the unit vectors h and m, it composes h + m, h ⊙ m, or h + (h·m) m.
    same_pos : bool, default True
        Whether both words' parts of speech must agree.
    same_relation : bool, default False
        Whether the relations must agree.
    smooth_words : bool, default True
        Whether plain words are compared too, as by `LexicalSimilarity`.

    References
    ----------
    Annesi, Croce and Basili (2014). Semantic compositionality in tree kernels.

    Examples
    --------
    >>> import kelpy
    >>> vectors = kelpy.WordVectors(["drive", "car", "truck"], [[0, 1], [1, 0], [3, 4]])
    >>> similarity = kelpy.CompositionalSimilarity(vectors)
    >>> kernel = kelpy.SmoothedPartialTreeKernel(similarity=similarity, lam=1, mu=1)
    >>> round(kernel.value("(COMP##obj<drive::v,car::n>)", "(COMP##obj<drive::v,truck::n>)"), 3)
    0.894
    """

    vectors: WordVectors = parameter(_SomeVectors(), kw_only=False, key="wordspace")
    operator: str = parameter(Choice(*OPERATORS), default="sum")
    same_pos: bool = parameter(FLAG, default=True, key="posRestriction")
    same_relation: bool = parameter(FLAG, default=False, key="syntacticRestriction")
    smooth_words: bool = parameter(FLAG, default=True)

    def _space(self) -> WordSpace:
        return WordSpace(self.vectors, self.operator)

    def _profile(self, label: str, is_word: bool) -> NodeProfile | None:
        composed = COMPOSED.fullmatch(label)
        if composed is None:
            is_smoothed = is_word and self.smooth_words
            return (
                _word_profile(label, self.vectors, self.same_pos, ignore_pos=False) if is_smoothed else None
            )
        words = composed.group("head", "modifier")
        rows = [row for word in words if (row := row_of(self.vectors, word)) != NO_ROW]
        if not rows:
            return None
        tags = tuple(tag for _, tag in map(split_word, words)) if self.same_pos else None
        relation = composed["relation"] if self.same_relation else None
        return NodeProfile(("composed", tags, relation), head=rows[0], modifier=rows[-1])


def _word_profile(label: str, vectors: WordVectors, same_pos: bool, ignore_pos: bool) -> NodeProfile | None:
    lemma, tag = lemma_and_tag(label)
    if not same_pos:
        tag = None
    row = row_of(vectors, label)
    if ignore_pos:  # equal lemmas cross the parts of speech, so all the words are one group
        return NodeProfile(("word",), lemma, tag, row)
    return NodeProfile(("word", tag), head=row) if row != NO_ROW else None
