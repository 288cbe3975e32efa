"""CoNLL-U dependency parses, as examples with five tree shapes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kelpy import _checks
from kelpy._errors import InvalidValueError
from kelpy._files.text import quoted
from kelpy.io.fields import parse_whole
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import HeadError, ParsedExample, Token, dependency_example

_METADATA = re.compile(r"#\s*(?P<key>sent_id|label)\s*=\s*(?P<value>.*)", re.IGNORECASE)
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
    for serial, sentence in enumerate(_sentences(source), 1):
        try:
            samples.append(dependency_example(sentence.tokens, keep_punctuation, lowercase))
        except HeadError as error:
            name = sentence.metadata.get("sent_id", serial)
            raise source.error(sentence.lines[error.place], f"in sentence {name}, {error.cause}") from None
        label = sentence.metadata.get("label")
        labels.append(() if label is None else (label,))
    return Dataset(samples, labels)


def _sentences(source: Source) -> Iterator[_Sentence]:
    """A sentence starts at the id 1, so that blank lines, too many or too few, change nothing."""
    sentence = None
    metadata: dict[str, str] = {}  # of the sentence to come
    for number, line in source.lines(is_comment=None):
        if line.startswith("#"):
            if found := _METADATA.fullmatch(line):
                metadata[found["key"].lower()] = found["value"]
            continue
        with source.at(number):
            row = _split(line)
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
            sentence.tokens.append(_token(row))
            sentence.lines.append(number)
    if sentence is not None:
        yield sentence


def _split(line: str) -> _Row:
    columns = line.split("\t") if "\t" in line else line.split()
    if len(columns) != len(_Row._fields):
        raise InvalidValueError(
            f"expected {len(_Row._fields)} columns between tabs, but found {len(columns)}"
        )
    return _Row._make([text.strip() or text for text in columns])  # a word may be nothing but a space


def _token(row: _Row) -> Token:
    if "" in (row.form, row.lemma, row.upos, row.xpos, row.feats, row.head, row.deprel):
        raise InvalidValueError("a column is empty: write _ where there is no value")
    if row.head == _NO_VALUE:
        raise InvalidValueError(f"{quoted(row.form)} has no head: the file needs a dependency parse")
    universal_tag = row.upos.upper()
    lemma = row.form if row.lemma == _NO_VALUE else row.lemma
    tag = universal_tag if row.xpos == _NO_VALUE else row.xpos
    head = parse_whole(row.head, "a head") - 1
    return Token(row.form, lemma, universal_tag, tag, head, row.deprel)
