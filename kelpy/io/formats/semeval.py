"""SemEval-2010 task 8: a numbered, quoted sentence with two entities, then its label and a comment."""

import re

from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.relation import Relation

SENTENCE = re.compile(r"[0-9]+\s+(.+)")


def read(source: Source) -> Dataset:
    samples: list[Relation] = []
    labels: list[tuple[str, ...]] = []
    starts = []
    for number, line in source.lines():
        if found := SENTENCE.fullmatch(line):
            text = found[1]
            with source.at(number):
                samples.append(Relation.parse(text[1:-1] if text[0] in '"“' and text[-1] in '"”' else text))
            labels.append(())
            starts.append(number)
        elif samples and line.lower().startswith("comment"):
            continue
        elif samples and not labels[-1] and not re.search(r"(?i)</?e[12]>", line):
            labels[-1] = (line,)
        else:
            raise source.error(number, f"expected a number and a quoted sentence, but found {line[:40]!r}")
    if any(labels) and not all(labels):
        raise source.error(starts[labels.index(())], "the sentence has no label, though others have")
    return Dataset(samples, labels)
