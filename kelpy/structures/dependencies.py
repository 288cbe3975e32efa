"""The five tree shapes of a dependency parse (Croce et al. 2011, Annesi et al. 2014)."""

import functools
import sys
import warnings
from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from kelpy._core.parsers.dependency_shapes import Parse
from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy.structures.foreign import SpacyToken
from kelpy.structures.tree import Tree, deferred
from kelpy.structures.words.penn_tags import UNKNOWN_CLASS, universal_tag_of

NO_HEAD = -1  # the head of a root

_COARSE_TAGS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_ROLES_REMEMBERED = 4096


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
        tokens = CrossedTokens(example["tokens"])
        tokens.places = places
        example["tokens"] = tokens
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
