"""The files that a command reads and writes."""

import contextlib
import errno
import io
import itertools
import os
import warnings
from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TextIO

from kelpy._errors import FormatError, InvalidValueError, SampleFault, place_and_cause
from kelpy._files.atomic import replacing
from kelpy.io.reading import read
from kelpy.kernels.base import Kernel
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.labels import class_names, has_several_classes
from kelpy.structures.pair import Pair


def read_samples(path: str, options: Namespace) -> Dataset[Any]:
    own_options: dict[str, object] = {}  # of some formats, which the others refuse
    if options.label is not None:
        own_options["label"] = options.label
    if options.atom_label is not None:
        own_options["atom_label"] = options.atom_label
    if options.no_escapes:
        own_options["escapes"] = False
    with naming_flags(encoding="--encoding", format="--format", escapes="--no-escapes"):
        samples = read(path, options.format, encoding=options.encoding, **own_options)
    if len(samples) == 0:
        raise InvalidValueError(f"{path}: the file has no samples")
    return samples


def as_examples(data: Dataset[Any], name: str) -> Dataset[Any]:
    """A bare structure, such as an SDF's, takes the name that its kind had in the training file."""
    examples = [sample if isinstance(sample, Mapping | Pair) else {name: sample} for sample in data]
    return as_read(examples, data.all_labels)


def classes_of(*files: Dataset[Any]) -> list[list[str]]:
    """One class for each sample of each file, in which +1, 1 and 1.0 are spelled alike."""
    all_labels = [labels for samples in files for labels in samples.all_labels]
    if several := [labels for labels in all_labels if has_several_classes(labels)]:
        cause = f"samples have several labels, such as {' '.join(several[0])!r}"
        warnings.warn(f"{cause}, and only the first counts: {len(several):,} in all", stacklevel=2)
    firsts = [samples.labels.tolist() for samples in files]
    names = class_names(label for labels in firsts for label in labels)
    if len({name.lower() for name in names.values()}) < len(set(names.values())):
        warnings.warn("some labels differ only in letter case, and count as different classes", stacklevel=2)
    return [[names[label] for label in labels] for labels in firsts]


@contextlib.contextmanager
def naming_flags(**flags: str) -> Iterator[None]:
    """Where a reader's option is the remedy for a bad file, name the flag that sets it."""
    try:
        yield
    except FormatError as error:
        if error.option is None or error.option not in flags:
            raise
        flag = flags[error.option]
        remedy = flag if isinstance(error.example, bool) else f"{flag} {error.example!r}"
        raise InvalidValueError(f"{place_and_cause(error)}, such as {remedy}") from None


@contextlib.contextmanager
def naming_rows(kernels: Collection[Kernel], files: Mapping[str, Dataset[Any]]) -> Iterator[None]:
    """Name a bad sample's file and row. The kernels look for it again, since it was met in a fold.

    Without kernels, there is one file, and the position is in it.
    """
    try:
        yield
    except SampleFault as fault:
        if not kernels:
            raise in_file(next(iter(files)), fault) from None
        for kernel, (path, samples) in itertools.product(kernels, files.items()):
            try:
                kernel.diag(samples)
            except SampleFault as own:
                raise in_file(path, own) from None
        raise


def in_file(path: str, fault: SampleFault) -> InvalidValueError:
    return InvalidValueError(f"{path}, row {fault.position + 1} (sample {fault.position}): {fault.cause}")


def output_suffix(
    flag: str, path: str | None, suffixes: Collection[str], inputs: Iterable[str]
) -> str | None:
    """The path's suffix, or None for no path. A path that cannot be written is refused before the work."""
    if path is None:
        return None
    _, suffix = os.path.splitext(path.lower())
    if suffix not in suffixes:
        raise InvalidValueError(f"{flag} takes a file that ends in {', '.join(suffixes)}, not {path!r}")
    check_output(flag, path, inputs)
    return suffix


def check_output(flag: str, path: str, inputs: Iterable[str]) -> None:
    """Refuse a path that cannot be written, or that names one of the inputs."""
    if os.path.isdir(path or "."):
        raise InvalidValueError(f"{flag} takes a file, but {path!r} is a folder")
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "No such folder", folder)
    if any(_is_same_file(path, other) for other in inputs):
        raise InvalidValueError(f"{flag} would overwrite the input {path!r}")


def _is_same_file(path: str, other: str) -> bool:
    return os.path.exists(path) and os.path.exists(other) and os.path.samefile(path, other)


@contextlib.contextmanager
def replacing_text(path: str) -> Iterator[TextIO]:
    """Yield a new text file, which takes the place of `path` once it is whole."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        yield text
        text.detach()
