"""LIBSVM and SVM-light vectors: ``label index:value ... # comment``."""

import re

from kelpy.io.source import Source, parse_features
from kelpy.structures.dataset import Dataset

_INDEXED = re.compile(r"[0-9]+:[^:]*")


def read(source: Source) -> Dataset:
    samples, labels = [], []
    for number, line in source.lines():
        items = line.partition("#")[0].split()
        n_labels = 0 if _INDEXED.fullmatch(items[0]) else 1
        own = items[0].split(",") if n_labels else []  # a multi-label file has 1,3,4
        while n_labels < len(items) and items[n_labels].lower().startswith(("qid:", "cost:")):
            own.append(items[n_labels].lower())
            n_labels += 1
        with source.at(number):
            samples.append(indexed_features(items[n_labels:]))
        labels.append(tuple(own))
    return Dataset(samples, labels)


def indexed_features(items: list[str]) -> dict[str, float]:
    """Features named by their indices, without leading zeros."""
    for item in items:
        if not _INDEXED.fullmatch(item):
            raise ValueError(f"expected a feature, such as 7:0.5, but found {item[:40]!r}")
    return parse_features([re.sub(r"^0+(?=[0-9])", "", item) if item[0] == "0" else item for item in items])
