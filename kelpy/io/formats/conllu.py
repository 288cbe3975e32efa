"""CoNLL-U dependency parses, as examples with five tree shapes."""

import functools
import itertools
import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from kelpy import _checks
from kelpy._core.parsers.conllu import Reader
from kelpy._errors import InvalidValueError
from kelpy._files.text import quoted
from kelpy.io.fields import parse_whole
from kelpy.io.source import SPREADSHEET_ERROR, Source, starts_with_hash
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.dependencies import (
    HeadError,
    ParsedExample,
    Role,
    Sentence,
    dependency_example,
    role_of,
)
from kelpy.structures.words.penn_tags import UNKNOWN_CLASS, universal_tag_of

_COLUMNS_KEY = "global.columns"  # with which CoNLL-U Plus declares its columns
_DECLARATION = re.compile(r"#\s*global\.columns\s*=", re.IGNORECASE)
_OWN_KEYS = ("label", "sent_id", _COLUMNS_KEY)  # which count in any letter case
_CORENLP_COLUMNS = ("id", "form", "lemma", "xpos", "ner", "head", "deprel")
_NEEDED_COLUMNS = ("id", "form", "head")
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+-[0-9]+|[0-9]+\.[1-9][0-9]*")

_NO_VALUE = "_"
_is_classless = operator.attrgetter("is_classless")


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


_USED_COLUMNS = _Row._fields[: _Row._fields.index("deps")]


class _Block(NamedTuple):
    """A sentence, as the file has it."""

    metadata: dict[str, str]
    lines: list[int]  # of each token
    sentence: Sentence


def read(source: Source, *, keep_punctuation: bool = False, lowercase: bool = True) -> Dataset[ParsedExample]:
    keep_punctuation = _checks.flag("keep_punctuation", keep_punctuation)
    lowercase = _checks.flag("lowercase", lowercase)
    samples = []
    labels: list[tuple[str, ...]] = []
    metadata = []
    blocks = _quick_blocks(source, keep_punctuation)
    for serial, block in enumerate(blocks or _blocks(source, keep_punctuation), 1):
        try:
            samples.append(dependency_example(block.sentence, lowercase))
        except HeadError as error:
            name = block.metadata.get("sent_id", serial)
            raise source.error(block.lines[error.place], f"in sentence {name}, {error.cause}") from None
        if any(map(_is_classless, block.sentence.roles)):
            _note_classless(block, source)
        label = block.metadata.get("label")
        labels.append(() if label is None else (label,))
        metadata.append(block.metadata)
    return as_read(samples, labels, metadata)


def _note_classless(block: _Block, source: Source) -> None:
    for line, role in zip(block.lines, block.sentence.roles, strict=True):
        if role.is_classless:
            source.note(UNKNOWN_CLASS, line)


def declares_columns(source: Source) -> bool:
    comments = itertools.takewhile(starts_with_hash, (line for _, line in source.lines(is_comment=None)))
    return any(map(_DECLARATION.match, comments))


def _quick_blocks(source: Source, keep_punctuation: bool) -> Iterator[_Block] | None:
    """What `_blocks` gives, from the compiled reader; or None for a file that it leaves alone."""
    declared = None
    n_columns = 0
    for number, line in source.lines(is_comment=None):
        if not line.startswith("#"):
            n_columns = line.count("\t") + 1
            break
        if (declaration := _comment(line).get(_COLUMNS_KEY)) is not None:
            declared = declaration
            with source.at(number):
                names = _declared_names(declared)
    if declared is None:
        names = _usual_names(n_columns)
    place_of = {name: place for place, name in enumerate(names)}
    places = [place_of.get(name, -1) for name in _USED_COLUMNS]

    @functools.cache
    def known_role(upos: str, xpos: str, deprel: str) -> Role:
        return _role(upos, xpos, deprel, keep_punctuation)

    found = Reader(len(names), places, _key, known_role).read(source.data, _COLUMNS_KEY, declared)
    if found is None:
        return None
    return (
        _Block(metadata, lines, Sentence(forms, lemmas, roles, heads))
        for metadata, lines, forms, lemmas, roles, heads in found
    )


def _blocks(source: Source, keep_punctuation: bool) -> Iterator[_Block]:
    """A sentence starts at the id 1, so that blank lines, too many or too few, change nothing."""
    block = None
    metadata: dict[str, str] = {}  # of the sentence to come
    names: tuple[str, ...] | None = None  # of the columns
    for number, line in source.lines(is_comment=None):
        with source.at(number):
            if line.startswith("#") and not _has_an_error_for_an_id(line):
                metadata |= _comment(line)
                if _COLUMNS_KEY in metadata:
                    names = _declared_names(metadata.pop(_COLUMNS_KEY))
                continue
            columns = line.split("\t") if "\t" in line else line.split()
            if names is None:
                names = _usual_names(len(columns))
            row = _row(columns, names)
            if _RANGE_OR_EMPTY_NODE.fullmatch(row.id):
                continue
            token_id = parse_whole(row.id, "an id")
            if token_id == 1:
                if block is not None:
                    yield block
                block = _Block(metadata, [], Sentence([], [], [], []))
                metadata = {}
            if block is None or token_id != len(block.lines) + 1:
                raise InvalidValueError(
                    f"the id {token_id} is out of order: ids count from 1 in each sentence"
                )
            _add_token(block.sentence, row, keep_punctuation)
            block.lines.append(number)
    if block is not None:
        yield block


def _comment(line: str) -> dict[str, str]:
    """What a ``# key = value`` line says. Any other comment says nothing."""
    before, equals, value = line.removeprefix("#").partition("=")
    key = _key(before)
    return {key: value.strip()} if key and equals else {}


def _key(text: str) -> str:
    key = text.strip()
    return key.lower() if key.lower() in _OWN_KEYS else key


def _usual_names(n_columns: int) -> tuple[str, ...]:
    return _CORENLP_COLUMNS if n_columns == len(_CORENLP_COLUMNS) else _Row._fields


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


def _add_token(sentence: Sentence, row: _Row, keep_punctuation: bool) -> None:
    if "" in (row.form, row.lemma, row.upos, row.xpos, row.feats, row.head, row.deprel):
        raise InvalidValueError("a column is empty: write _ where there is no value")
    if row.head == _NO_VALUE:
        raise InvalidValueError(f"{quoted(row.form)} has no head: the file needs a dependency parse")
    sentence.forms.append(row.form)
    sentence.lemmas.append(row.form if row.lemma == _NO_VALUE else row.lemma)
    sentence.roles.append(_role(row.upos, row.xpos, row.deprel, keep_punctuation))
    sentence.heads.append(parse_whole(row.head, "a head") - 1)


def _role(upos: str, xpos: str, deprel: str, keep_punctuation: bool) -> Role:
    given_tag = upos.upper()
    tag = given_tag if xpos == _NO_VALUE else xpos
    universal_tag = universal_tag_of(given_tag, xpos, deprel)
    role = role_of(universal_tag or given_tag, tag, deprel, keep_punctuation)
    return role if universal_tag else role._replace(is_classless=True)


def _has_an_error_for_an_id(line: str) -> bool:
    first, tab, _ = line.partition("\t")
    return bool(tab and SPREADSHEET_ERROR.fullmatch(first))
