"""CoNLL-U dependency parses, as examples with five tree shapes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from kelpy import _checks
from kelpy.io.source import Source, parse_whole
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import HeadError, Token, dependency_example

_METADATA = re.compile(r"#\s*(sent_id|label)\s*=\s*(.*)", re.IGNORECASE)
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+-[0-9]+|[0-9]+\.[1-9][0-9]*")


@dataclass
class _Sentence:
    metadata: dict[str, str]
    tokens: list[Token] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def read(source: Source, *, keep_punctuation: bool = False, lowercase: bool = True) -> Dataset:
    options = _checks.flag("keep_punctuation", keep_punctuation), _checks.flag("lowercase", lowercase)
    samples, labels = [], []
    for place, sentence in enumerate(_sentences(source), 1):
        try:
            samples.append(dependency_example(sentence.tokens, *options))
        except HeadError as error:
            token, cause = error.args
            name = sentence.metadata.get("sent_id", place)
            raise source.error(sentence.lines[token], f"in sentence {name}, {cause}") from None
        labels.append((sentence.metadata["label"],) if "label" in sentence.metadata else ())
    return Dataset(samples, labels)


def _sentences(source: Source) -> Iterator[_Sentence]:
    """A sentence starts at the id 1, so that blank lines, too many or too few, change nothing."""
    sentence, metadata = None, dict[str, str]()
    for number, line in source.lines(None):
        if line[0] == "#":
            if found := _METADATA.fullmatch(line):
                metadata[found[1].lower()] = found[2]
            continue
        columns = line.split("\t") if "\t" in line else line.split()
        with source.at(number):
            if len(columns) != 10:
                raise ValueError(f"expected 10 columns between tabs, but found {len(columns)}")
            if _RANGE_OR_EMPTY_NODE.fullmatch(columns[0].strip()):
                continue
            position = parse_whole(columns[0], "an id")
            if position == 1:
                if sentence:
                    yield sentence
                sentence, metadata = _Sentence(metadata), {}
            if sentence is None or position != len(sentence.tokens) + 1:
                raise ValueError(f"the id {position} is out of order: ids count from 1 in each sentence")
            sentence.tokens.append(_token(columns))
            sentence.lines.append(number)
    if sentence:
        yield sentence


def _token(columns: list[str]) -> Token:
    if not all(columns[1:8]):
        raise ValueError("a column is empty: write _ where there is no value")
    _, form, lemma, universal_tag, tag, _, head, relation = (text.strip() or text for text in columns[:8])
    if head == "_":
        raise ValueError(f"{form[:40]!r} has no head: the file needs a dependency parse")
    universal_tag = universal_tag.upper()
    return Token(
        form,
        form if lemma == "_" else lemma,
        universal_tag,
        universal_tag if tag == "_" else tag,
        parse_whole(head, "a head") - 1,
        relation,
    )
