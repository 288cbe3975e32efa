"""`kelpy nearest`: lists each query's most alike samples."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from kelpy import _checks
from kelpy._types import Indices, Matrix
from kelpy.cli.files import classes_of, read_samples
from kelpy.cli.kernel_options import kernel_from
from kelpy.io import writing

_HEADER = ("query", "rank", "neighbour", "value", "label")


def nearest(options: Namespace) -> None:
    kernel = kernel_from(options)
    k = _checks.whole("-k", options.k, 1)
    samples = read_samples(options.against, options)
    queries = samples if options.queries == options.against else read_samples(options.queries, options)
    index = kernel.index(samples, n_jobs=options.jobs)
    neighbours, values = index.nearest(queries, k, n_jobs=options.jobs)
    [classes] = classes_of(samples)
    writing.write_csv(sys.stdout, _HEADER, _rows(neighbours, values, classes))


def _rows(
    neighbours: Indices, values: Matrix, labels: list[str]
) -> Iterator[tuple[int, int, int, float, str]]:
    for query in range(len(neighbours)):
        found = zip(neighbours[query].tolist(), values[query].tolist(), strict=True)
        for rank, (neighbour, value) in enumerate(found, 1):
            yield query, rank, neighbour, value, labels[neighbour]
