"""The five tree shapes of a dependency parse (Croce et al. 2011, Annesi et al. 2014)."""

import functools
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict, overload

import numpy as np
from numpy.typing import ArrayLike

from kelpy._core.parsers.dependency_shapes import Parse
from kelpy._errors import InputError, InvalidTypeError, InvalidValueError, SampleError
from kelpy._types import SampleCollection
from kelpy.structures.collection import as_list, as_samples
from kelpy.structures.dataset import Dataset
from kelpy.structures.flat.node_vectors import NO_ROW, NodeVectors, Rows32, checked_matrix
from kelpy.structures.foreign import SpacyToken
from kelpy.structures.penn_tags import UNKNOWN_CLASS, universal_tag_of
from kelpy.structures.tree import Tree, carrying, deferred, flat_form

NO_HEAD = -1  # the head of a root

_COARSE_TAGS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_ROLES_REMEMBERED = 4096
_LEMMA = 1  # its place in a token

# How each shape's flat form orders its words.
_SHAPES_IN_ORDER = ("grct", "cgrct")
_SHAPES_WITH_HEADS_LAST = ("lct", "loct", "clct")


class Role(NamedTuple):
    """What a token's tags and relation make of it. The compiled shapes rely on this order."""

    tag: str
    word_class: str  # n, in LEX##cat::n
    relation: str
    tag_label: str  # POS##NN
    relation_label: str  # SYNT##obj
    is_kept: bool
    is_classless: bool = False  # whether no tag gave a clue to the word class


class Sentence(NamedTuple):
    """Each list has an item for every token."""

    forms: list[str]
    lemmas: list[str]
    roles: list[Role]
    heads: list[int]  # each a place from 0, or NO_HEAD


class ParsedExample(TypedDict):
    """A sentence's representations. Each token is its form, its lemma and its tag."""

    grct: Tree
    lct: Tree
    loct: Tree
    cgrct: Tree
    clct: Tree
    tokens: tuple[tuple[str, str, str], ...]


class CrossedTokens(tuple[tuple[str, str, str], ...]):
    """The tokens of a sentence whose trees have the words in another order, since its dependencies cross.

    Nothing else would tell two equal words apart. Pickles name this class, so it keeps its name and module.
    """

    places: list[int]  # in the sentence, of each word of "grct"


class HeadError(InvalidValueError):
    """The head of the token at `place`, from 0, is wrong."""

    def __init__(self, place: int, cause: str) -> None:
        super().__init__(place, cause)
        self.place = place
        self.cause = cause


def from_spacy(
    parse: Iterable[SpacyToken], *, keep_punctuation: bool = False, lowercase: bool = True
) -> ParsedExample:
    """Turn a spaCy parse into an example, like those that `read` makes from CoNLL-U.

    Parameters
    ----------
    parse : spacy.tokens.Doc or spacy.tokens.Span
        A text or a sentence, from a pipeline with a parser. Several sentences go under one ROOT.
    keep_punctuation : bool, default=False
        Whether to keep the tokens whose universal tag is PUNCT. The dependents of a dropped token pass
        to its head.
    lowercase : bool, default=True
        Whether to put the lemmas in lower case.

    Returns
    -------
    dict
        The trees "grct", "lct", "loct", "cgrct" and "clct", and the sequence "tokens".

    Examples
    --------
    With spaCy, this is ``kelpy.from_spacy(nlp("Owls hunt"))``. Any objects with its tokens' attributes do:

    >>> import kelpy
    >>> from types import SimpleNamespace as Token
    >>> owls = Token(i=0, text="Owls", lemma_="owl", pos_="NOUN", tag_="NNS", dep_="nsubj")
    >>> hunt = Token(i=1, text="hunt", lemma_="hunt", pos_="VERB", tag_="VBP", dep_="ROOT")
    >>> owls.head = hunt.head = hunt
    >>> print(kelpy.from_spacy([owls, hunt])["grct"])
    (SYNT##root (SYNT##nsubj (POS##NNS LEX##owl::n)) (POS##VBP LEX##hunt::v))
    """
    words = list(parse)
    if isinstance(parse, str) or not all(hasattr(word, "dep_") for word in words):
        raise InvalidTypeError(f"expected a spaCy Doc or sentence, not {type(parse).__name__}")
    if words and not any(word.dep_ for word in words):
        raise InvalidValueError("the text has no dependency parse: use a spaCy pipeline with a parser")
    places = {word.i: place for place, word in enumerate(words)}
    sentence = Sentence(
        forms=[word.text for word in words],
        lemmas=[word.lemma_ or word.text for word in words],
        roles=[_spacy_role(word, bool(keep_punctuation)) for word in words],
        heads=[NO_HEAD if word.head.i == word.i else places.get(word.head.i, NO_HEAD) for word in words],
    )
    try:
        return dependency_example(sentence, lowercase)
    except HeadError as error:
        raise InvalidValueError(error.cause) from None


def _spacy_role(word: SpacyToken, keep_punctuation: bool) -> Role:
    universal_tag = universal_tag_of(word.pos_, word.tag_, word.dep_)
    if universal_tag is None:
        warnings.warn(f"{UNKNOWN_CLASS}: use a spaCy pipeline with a tagger", stacklevel=2)
    relation = "root" if word.dep_ == "ROOT" else word.dep_
    return role_of(
        universal_tag or word.pos_ or "_", word.tag_ or word.pos_ or "_", relation, keep_punctuation
    )


@functools.lru_cache(_ROLES_REMEMBERED)
def role_of(universal_tag: str, tag: str, relation: str, keep_punctuation: bool) -> Role:
    dropped_tags = ("SPACE",) if keep_punctuation else ("SPACE", "PUNCT")
    return Role(
        tag=tag,
        word_class=_COARSE_TAGS.get(universal_tag) or universal_tag.lower(),
        relation=relation,
        tag_label=sys.intern(f"POS##{tag}"),
        relation_label=sys.intern(f"SYNT##{relation}"),
        is_kept=universal_tag not in dropped_tags,
    )


def dependency_example(sentence: Sentence, lowercase: bool) -> ParsedExample:
    """The heads are checked now, and each tree is built when it is first used."""
    lemmas = map(str.lower, sentence.lemmas) if lowercase else sentence.lemmas
    try:
        parse = Parse(lemmas, sentence.roles, sentence.heads)
    except ValueError:
        raise _head_error(sentence) from None
    example = parse.example(sentence.forms, deferred)
    if (places := parse.crossed_places()) is not None:
        example["tokens"] = tokens = CrossedTokens(example["tokens"])
        tokens.places = places
    return example


def _head_error(sentence: Sentence) -> HeadError:
    """Why the heads make no forest."""
    forms, _, _, heads = sentence
    dependents: dict[int, list[int]] = {place: [] for place in range(NO_HEAD, len(heads))}
    for place, head in enumerate(heads):
        if head not in dependents:
            return HeadError(place, f"the head of {forms[place]!r}, {head + 1}, does not exist")
        dependents[head].append(place)
    reached = list(dependents[NO_HEAD])
    for head in reached:  # which grows, from the roots down
        reached += dependents[head]
    place = min(set(range(len(heads))) - set(reached))
    for _ in heads:  # a token that hangs from a cycle leads into it
        place = heads[place]
    return HeadError(place, f"the heads make a cycle through {forms[place]!r}")


@overload
def with_vectors(parses: Dataset[Any], matrices: Iterable[ArrayLike]) -> Dataset[dict[str, Any]]: ...


@overload
def with_vectors(parses: SampleCollection, matrices: Iterable[ArrayLike]) -> list[dict[str, Any]]: ...


def with_vectors(
    parses: SampleCollection, matrices: Iterable[ArrayLike]
) -> Dataset[dict[str, Any]] | list[dict[str, Any]]:
    """Give each token of some dependency parses a vector of its own, for `ContextualSimilarity`.

    Parameters
    ----------
    parses : collection of examples
        As `read` makes them from CoNLL-U, or `from_spacy` does.
    matrices : iterable of array-like
        A matrix for each example, with a row for each of its "tokens". Those leave out punctuation, unless
        it was kept. Each matrix is copied once, as float32, so a generator spares holding them twice.

    Returns
    -------
    Dataset or list of dict
        New examples, whose five trees carry the vectors. A `Dataset` keeps its labels and metadata.

    Examples
    --------
    >>> import pathlib, kelpy
    >>> lines = ["1 Owls owl NOUN _ _ 2 nsubj _ _", "2 hunt hunt VERB _ _ 0 root _ _"]
    >>> _ = pathlib.Path("owls.conllu").write_text("\\n".join(lines).replace(" ", "\\t"))
    >>> [example] = kelpy.with_vectors(kelpy.read("owls.conllu"), [[[1, 0], [3, 4]]])
    >>> example["loct"] == kelpy.Tree.parse("(LEX##hunt::v LEX##owl::n)").with_vectors([[3, 4], [1, 0]])
    True
    """
    if not isinstance(matrices, Iterable) or isinstance(matrices, Mapping):
        raise InvalidTypeError(f"expected a list with a matrix for each parse, not {type(matrices).__name__}")
    samples = as_list(as_samples(parses, "parses"))
    remaining = iter(matrices)
    examples = []
    width = 0
    for position, sample in enumerate(samples):
        try:
            matrix = checked_matrix(next(remaining, None), len(_tokens_of(sample)), "of its tokens")
            examples.append(_example_with_vectors(sample, matrix))
        except InputError as error:
            raise SampleError(position, str(error)) from None
        if len(matrix):
            width = width or matrix.shape[1]
            if matrix.shape[1] != width:
                cause = f"its vectors have {matrix.shape[1]} dimensions, but those before it have {width}"
                raise SampleError(position, cause)
    for _ in remaining:
        raise InvalidValueError(f"there are more matrices than the {len(samples)} parses")
    if isinstance(parses, Dataset):
        return Dataset(examples, parses.all_labels, metadata=parses.metadata)
    return examples


def _tokens_of(sample: Any) -> Any:
    tokens = sample.get("tokens") if isinstance(sample, Mapping) else None
    has_tokens = isinstance(tokens, tuple | list) and all(map(_is_token, tokens))
    if not (has_tokens and isinstance(sample.get("grct"), Tree)):
        raise InvalidTypeError(
            'expected a parse with "tokens" and "grct", from CoNLL-U or from_spacy: '
            "for any other tree, use tree.with_vectors(matrix)"
        )
    return tokens


def _is_token(token: object) -> bool:
    return isinstance(token, tuple) and len(token) > _LEMMA


def _example_with_vectors(example: Mapping[str, Any], matrix: Rows32) -> dict[str, Any]:
    """The trees share the matrix."""
    tokens = example["tokens"]
    in_order = list(range(len(tokens)))
    if isinstance(tokens, CrossedTokens):
        in_order = np.argsort(np.argsort(tokens.places)).tolist()
    result = dict(example)
    for shape in _SHAPES_IN_ORDER:
        if shape in example:
            result[shape] = _shape_with_vectors(example, shape, in_order, matrix)
    heads_last = [in_order[word] for word in _heads_last(example["grct"])]
    for shape in _SHAPES_WITH_HEADS_LAST:
        if shape in example:
            result[shape] = _shape_with_vectors(example, shape, heads_last, matrix)
    return result


def _heads_last(grct: Tree) -> list[int]:
    """Its words' numbers, in the order in which their relations' nodes close."""
    closed: list[int] = []
    waiting: list[int] = []
    is_tag = False  # which follows its word
    labels, _ = flat_form(grct)
    for label in labels:
        if label.startswith("LEX##"):
            waiting.append(len(closed) + len(waiting))
        elif waiting and not is_tag:
            closed.append(waiting.pop())
        is_tag = label.startswith("LEX##")
    return closed


def _shape_with_vectors(example: Mapping[str, Any], shape: str, order: list[int], matrix: Rows32) -> Tree:
    """`order` has the token of each of the tree's words, with children before parents."""
    tree = example[shape]
    labels, _ = flat_form(tree) if isinstance(tree, Tree) else ((), b"")
    words = [node for node, label in enumerate(labels) if label.startswith("LEX##")]
    found = [labels[node].removeprefix("LEX##").rpartition("::")[0] for node in words]
    if not labels or found != [example["tokens"][token][_LEMMA] for token in order]:
        raise InvalidValueError(
            f"the words of {shape!r} are not its tokens: add the vectors to parses as they were read, "
            "before they are changed or written"
        )
    rows = np.full(len(labels), NO_ROW, np.int32)
    rows[words] = order
    return carrying(tree, NodeVectors(matrix, rows))
