"""LIBSVM and SVM-light vectors: ``label index:value ... # comment``."""

from kelpy._core.parsers.lines import LibsvmReader
from kelpy.io.fields import INDEXED_FEATURE, parse_indexed_features
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.labels import LEARNERS_NOTES


def read(source: Source) -> Dataset[dict[str, float]]:
    samples = []
    labels = []
    for _, (own_labels, vector) in source.parsed_lines(LibsvmReader(_labels_alone).read, _parse_line):
        labels.append(own_labels)
        samples.append(vector)
    return as_read(samples, labels)


def _parse_line(line: str) -> tuple[tuple[str, ...], dict[str, float]]:
    content, _, _comment = line.partition("#")
    labels, features = _split_labels(content.split())
    return labels, parse_indexed_features(features)


def _labels_alone(text: str) -> tuple[str, ...] | None:
    labels, others = _split_labels(text.split())
    return None if others else labels


def _split_labels(items: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """A line's labels, and the items that follow them."""
    labels = []
    start = 0  # of the features
    if items and not INDEXED_FEATURE.fullmatch(items[0]):
        labels = items[0].split(",")  # a multi-label file has 1,3,4
        start = 1
    while start < len(items) and items[start].lower().startswith(LEARNERS_NOTES):
        labels.append(items[start].lower())
        start += 1
    return tuple(labels), items[start:]
