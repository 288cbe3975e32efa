"""SemEval-2010 task 8: a numbered, quoted sentence with two entities, then its label and a comment."""

import re

from kelpy._files.text import quoted
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.relation import Relation

_NUMBERED_SENTENCE = re.compile(r"[0-9]+\s+(?P<sentence>.+)")
_ENTITY_TAG = re.compile(r"</?e[12]>", re.IGNORECASE)


def read(source: Source) -> Dataset[Relation]:
    samples: list[Relation] = []
    labels: list[tuple[str, ...]] = []
    sentence_lines = []
    for number, line in source.lines():
        if found := _NUMBERED_SENTENCE.fullmatch(line):
            with source.at(number):
                samples.append(Relation.parse(_without_quotes(found["sentence"])))
            labels.append(())
            sentence_lines.append(number)
        elif samples and line.lower().startswith("comment"):
            continue
        elif samples and not labels[-1] and not _ENTITY_TAG.search(line):
            labels[-1] = (line,)
        else:
            raise source.error(number, f"expected a number and a quoted sentence, but found {quoted(line)}")
    if any(labels) and not all(labels):
        unlabelled = labels.index(())
        raise source.error(sentence_lines[unlabelled], "the sentence has no label, though others have")
    return Dataset(samples, labels)


def _without_quotes(sentence: str) -> str:
    if sentence.startswith(('"', "“")) and sentence.endswith(('"', "”")):
        return sentence[1:-1]
    return sentence
