"""LIBSVM and SVM-light vectors: ``label index:value ... # comment``."""

from kelpy.io.fields import INDEXED_FEATURE, parse_indexed_features
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.labels import LEARNERS_NOTES


def read(source: Source) -> Dataset[dict[str, float]]:
    samples = []
    labels = []
    for number, line in source.lines():
        content, _, _comment = line.partition("#")
        own_labels, features = _split_labels(content.split())
        labels.append(own_labels)
        with source.at(number):
            samples.append(parse_indexed_features(features))
    return Dataset(samples, labels)


def _split_labels(items: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """A line's labels, and the items that follow them."""
    labels = []
    start = 0  # of the features
    if not INDEXED_FEATURE.fullmatch(items[0]):
        labels = items[0].split(",")  # a multi-label file has 1,3,4
        start = 1
    while start < len(items) and items[start].lower().startswith(LEARNERS_NOTES):
        labels.append(items[start].lower())
        start += 1
    return tuple(labels), items[start:]
