"""The commands' arguments, and their help."""

import argparse
from collections.abc import Callable
from typing import NoReturn

from kelpy import __version__
from kelpy.cli import commands, demo
from kelpy.io.reading import READERS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="kelpy", description="Exact kernels on trees, sequences, graphs, vectors and pairs.")
    top.add_argument("--version", action="version", version=f"kelpy {__version__}")
    parsers = top.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(
        run: Callable[[argparse.Namespace], None], summary: str, example: str
    ) -> argparse.ArgumentParser:
        made = parsers.add_parser(
            run.__name__,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  kelpy {run.__name__} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        made.set_defaults(run=run)
        return made

    gram = command(commands.gram, "compute a Gram matrix", "trees.txt --kernel ptk --normalize -o K.npy")
    gram.add_argument("data", metavar="DATA", help="the samples, one for each row")
    gram.add_argument("--against", metavar="DATA", help="the columns' samples (default: DATA itself)")
    gram.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="K.npy (any size; the same command resumes it), K.csv, or K.libsvm (for svm-train -t 4). "
        "Without it or --plot, a matrix of up to a million values is printed as CSV",
    )
    gram.add_argument("--plot", metavar="K.png", help="draw the matrix; without --against, sorted by class")

    nearest = command(
        commands.nearest,
        "list each query's most alike samples, as CSV with positions from 0",
        "test.klp --against train.klp --kernel ptk --representation grct --normalize -k 3",
    )
    nearest.add_argument("queries", metavar="QUERIES", help="the samples to find neighbours for")
    nearest.add_argument("--against", metavar="DATA", required=True, help="the samples to search")
    nearest.add_argument("-k", type=int, default=5, help="neighbours for each query (default: 5)")

    evaluate = command(
        commands.evaluate,
        "train one-vs-rest SVMs, and print the accuracy, each class's F1 and the times",
        "train.klp test.klp --kernel sstk --representation grct --normalize -C 3",
    )
    evaluate.add_argument("train", metavar="TRAIN", help="labelled samples")
    evaluate.add_argument("test", metavar="TEST", nargs="?", help="without it, TRAIN is cross-validated")
    evaluate.add_argument(
        "-C", type=float, default=3, help="the SVMs' cost of an error (default: 3, whatever a spec says)"
    )
    evaluate.add_argument("--folds", type=int, default=5, help="of the cross-validation (default: 5)")

    for each in gram, nearest, evaluate:
        _add_kernel_arguments(each)
    tour = command(demo.demo, "find the most alike functions in Python's standard library", "")
    tour.add_argument("--jobs", type=int, metavar="N", help="threads (default: every core)")
    return top


def _add_kernel_arguments(command: argparse.ArgumentParser) -> None:
    kernel = command.add_argument_group("the kernel")
    kernel.add_argument(
        "--kernel",
        metavar="NAME|SPEC.json",
        required=True,
        help="on trees: stk (subtree), sstk (subset tree), ptk (partial tree), sptk (smoothed); "
        "on sequences: seqk, relation; on graphs: wl, shortestPath; on vectors: linear. "
        "Or a KeLP spec, for any other",
    )
    kernel.add_argument("--representation", metavar="R", help="the part of each example to compare")
    kernel.add_argument(
        "--set",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="a parameter, such as lam=0.5, mu=0.3, max_length=3 or n_iter=2; may be repeated",
    )
    kernel.add_argument(
        "--vectors", metavar="FILE", help="word vectors, which give sptk a lexical similarity"
    )
    kernel.add_argument("--normalize", action="store_true", help="divide by sqrt(K(x, x) K(y, y))")
    kernel.add_argument("--jobs", type=int, metavar="N", help="threads (default: every core)")
    files = command.add_argument_group("the files")
    files.add_argument("--format", metavar="F", help=f"{', '.join(READERS)} (default: told from the content)")
    files.add_argument("--encoding", metavar="E", help="such as latin-1 (default: UTF-8, or as a BOM says)")
    files.add_argument("--vectors-encoding", metavar="E", help="the same, for --vectors")
