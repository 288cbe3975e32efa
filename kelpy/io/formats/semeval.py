"""SemEval-2010 task 8: a numbered, quoted sentence with two entities, then its label and a comment."""

import re

from kelpy._errors import InvalidValueError
from kelpy._files.text import quoted
from kelpy.io.fields import parse_marked_sentence
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.relation import Relation

_NUMBERED_SENTENCE = re.compile(r"(?P<id>[0-9]+)\s+(?P<rest>.+)")
_QUOTED_SENTENCE = re.compile(
    r'["“](?P<sentence>.*</e[12]>.*)["”](?:[ ,;]+(?P<label>[^\s"“”]+))?', re.IGNORECASE
)
_CLOSING_QUOTE_AND_TAB = re.compile(r'["”] *\t')
_ENTITY_TAG = re.compile(r"</?e[12]>", re.IGNORECASE)
_COMMENT = re.compile(r"comments?\b", re.IGNORECASE)
_LABEL = re.compile(r"[^=\t]+")


def read(source: Source) -> Dataset[Relation]:
    samples: list[Relation] = []
    labels: list[tuple[str, ...]] = []
    metadata = []
    sentence_lines = []
    unquoted_lines = []
    for number, line in source.lines():
        if samples and _COMMENT.match(line):
            continue
        with source.at(number):
            if found := _NUMBERED_SENTENCE.fullmatch(line):
                sentence, label = _sentence_and_label(found["rest"])
                samples.append(parse_marked_sentence(sentence, source))
                labels.append(() if label is None else (label,))
                metadata.append({"id": found["id"]})
                sentence_lines.append(number)
                if sentence == found["rest"]:
                    unquoted_lines.append(number)
            elif samples and not labels[-1] and not _ENTITY_TAG.search(line):
                labels[-1] = (_checked_label(line),)
            else:
                raise InvalidValueError(f"expected a number and a quoted sentence, but found {quoted(line)}")
    if any(labels) and not all(labels):
        unlabelled = labels.index(())
        raise source.error(sentence_lines[unlabelled], "the sentence has no label, though others have")
    ids_repeat = len({own["id"] for own in metadata}) < len(metadata)
    if not any(labels) and (ids_repeat or unquoted_lines):
        cause = "each line is taken for an id and a sentence, with no label: for a table, add a header"
        source.note(cause, sentence_lines[0])
    elif 2 * len(unquoted_lines) <= len(samples):
        for number in unquoted_lines:
            source.note(
                "the sentence is not between quotes, as others are, so its whole line is read", number
            )
    return as_read(samples, labels, metadata)


def _sentence_and_label(text: str) -> tuple[str, str | None]:
    """What follows a sentence's number. The label may be on the same line."""
    found = _QUOTED_SENTENCE.fullmatch(text)
    if found and not _CLOSING_QUOTE_AND_TAB.search(text):
        return found["sentence"], found["label"]
    sentence, *others = [cell.strip() for cell in text.split("\t") if cell.strip()]
    if not others:
        return sentence, None
    if len(others) > 1 or _ENTITY_TAG.search(others[0]):
        raise InvalidValueError(
            "expected a number, a sentence and at most a label: for a table, add a header"
        )
    if found := _QUOTED_SENTENCE.fullmatch(sentence):
        sentence = found["sentence"]
    return sentence, _checked_label(others[0].strip('"'))


def _checked_label(text: str) -> str:
    if not _LABEL.fullmatch(text):
        raise InvalidValueError(f"expected one label, such as Cause-Effect(e1,e2), but found {quoted(text)}")
    return text
