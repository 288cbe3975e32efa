"""CoNLL-U dependency parses, as examples with five tree shapes."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._files.text import quoted
from kelpy.io.fields import parse_whole
from kelpy.io.source import Source, starts_with_hash
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import HeadError, ParsedExample, Token, dependency_example
from kelpy.structures.penn_tags import UNKNOWN_CLASS, universal_tag_of

_METADATA = re.compile(r"#\s*(?P<key>[^=\s][^=]*)=(?P<value>.*)")
_COLUMNS_KEY = "global.columns"  # with which CoNLL-U Plus declares its columns
_DECLARATION = re.compile(r"#\s*global\.columns\s*=", re.IGNORECASE)
_OWN_KEYS = ("label", "sent_id", _COLUMNS_KEY)  # which count in any letter case
_CORENLP_COLUMNS = ("id", "form", "lemma", "xpos", "ner", "head", "deprel")
_NEEDED_COLUMNS = ("id", "form", "head")
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+-[0-9]+|[0-9]+\.[1-9][0-9]*")
_NO_VALUE = "_"


class _Row(NamedTuple):
    """A token's line, under the format's own names for the columns."""

    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    deps: str
    misc: str


@dataclass
class _Sentence:
    metadata: dict[str, str]
    tokens: list[Token] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # of each token


def read(source: Source, *, keep_punctuation: bool = False, lowercase: bool = True) -> Dataset[ParsedExample]:
    keep_punctuation = _checks.flag("keep_punctuation", keep_punctuation)
    lowercase = _checks.flag("lowercase", lowercase)
    samples = []
    labels = []
    metadata = []
    for serial, sentence in enumerate(_sentences(source), 1):
        try:
            samples.append(dependency_example(sentence.tokens, keep_punctuation, lowercase))
        except HeadError as error:
            name = sentence.metadata.get("sent_id", serial)
            raise source.error(sentence.lines[error.place], f"in sentence {name}, {error.cause}") from None
        label = sentence.metadata.get("label")
        labels.append(() if label is None else (label,))
        metadata.append(sentence.metadata)
    return Dataset(samples, labels, metadata=metadata)


def declares_columns(source: Source) -> bool:
    comments = itertools.takewhile(starts_with_hash, (line for _, line in source.lines(is_comment=None)))
    return any(map(_DECLARATION.match, comments))


def _sentences(source: Source) -> Iterator[_Sentence]:
    """A sentence starts at the id 1, so that blank lines, too many or too few, change nothing."""
    sentence = None
    metadata: dict[str, str] = {}  # of the sentence to come
    names: tuple[str, ...] | None = None  # of the columns
    for number, line in source.lines(is_comment=None):
        with source.at(number):
            if line.startswith("#"):
                metadata |= _comment(line)
                if _COLUMNS_KEY in metadata:
                    names = _declared_names(metadata.pop(_COLUMNS_KEY))
                continue
            columns = line.split("\t") if "\t" in line else line.split()
            if names is None:
                names = _CORENLP_COLUMNS if len(columns) == len(_CORENLP_COLUMNS) else _Row._fields
            row = _row(columns, names)
            if _RANGE_OR_EMPTY_NODE.fullmatch(row.id):
                continue
            token_id = parse_whole(row.id, "an id")
            if token_id == 1:
                if sentence is not None:
                    yield sentence
                sentence = _Sentence(metadata)
                metadata = {}
            if sentence is None or token_id != len(sentence.tokens) + 1:
                raise InvalidValueError(
                    f"the id {token_id} is out of order: ids count from 1 in each sentence"
                )
            sentence.tokens.append(_token(row, source))
            sentence.lines.append(number)
    if sentence is not None:
        yield sentence


def _comment(line: str) -> dict[str, str]:
    """What a ``# key = value`` line says. Any other comment says nothing."""
    found = _METADATA.fullmatch(line)
    if found is None:
        return {}
    key = found["key"].strip()
    return {key.lower() if key.lower() in _OWN_KEYS else key: found["value"].strip()}


def _declared_names(declaration: str) -> tuple[str, ...]:
    names = tuple(declaration.lower().split())
    for name in _NEEDED_COLUMNS:
        if name not in names:
            raise InvalidValueError(f"{_COLUMNS_KEY} lacks {name.upper()}, which a dependency parse needs")
    return names


def _row(columns: list[str], names: tuple[str, ...]) -> _Row:
    if len(columns) != len(names):
        raise InvalidValueError(f"expected {len(names)} columns between tabs, but found {len(columns)}")
    texts = [text.strip() or text for text in columns]  # a word may be nothing but a space
    if names == _Row._fields:
        return _Row._make(texts)
    by_name = dict(zip(names, texts, strict=True))
    return _Row._make([by_name.get(name, _NO_VALUE) for name in _Row._fields])


def _token(row: _Row, source: Source) -> Token:
    if "" in (row.form, row.lemma, row.upos, row.xpos, row.feats, row.head, row.deprel):
        raise InvalidValueError("a column is empty: write _ where there is no value")
    if row.head == _NO_VALUE:
        raise InvalidValueError(f"{quoted(row.form)} has no head: the file needs a dependency parse")
    given_tag = row.upos.upper()
    universal_tag = universal_tag_of(given_tag, row.xpos, row.deprel)
    if universal_tag is None:
        source.note(UNKNOWN_CLASS)
    lemma = row.form if row.lemma == _NO_VALUE else row.lemma
    tag = given_tag if row.xpos == _NO_VALUE else row.xpos
    head = parse_whole(row.head, "a head") - 1
    return Token(row.form, lemma, universal_tag or given_tag, tag, head, row.deprel)
