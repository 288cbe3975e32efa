"""The commands' arguments, and their help."""

import argparse
from collections.abc import Callable
from typing import NoReturn, TypeAlias

from kelpy import __version__
from kelpy._errors import InvalidValueError
from kelpy.cli.demo import demo
from kelpy.cli.evaluate import evaluate
from kelpy.cli.gram import gram
from kelpy.cli.kernel_options import named_kernels
from kelpy.cli.nearest import nearest
from kelpy.io.reading import READERS

_Commands: TypeAlias = "argparse._SubParsersAction[_Parser]"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidValueError(f"{message} (see {self.prog} --help)")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="kelpy", description="Exact kernels on trees, sequences, graphs, vectors and pairs.")
    top.add_argument("--version", action="version", version=f"kelpy {__version__}")
    commands = top.add_subparsers(title="commands", required=True, metavar="COMMAND")
    _add_gram(commands)
    _add_nearest(commands)
    _add_evaluate(commands)
    _add_demo(commands)
    return top


def _add_command(
    commands: _Commands, run: Callable[[argparse.Namespace], None], summary: str, example: str
) -> argparse.ArgumentParser:
    """Add a command, named after the function that runs it."""
    command = commands.add_parser(
        run.__name__,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  kelpy {run.__name__} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.set_defaults(run=run)
    return command


def _add_gram(commands: _Commands) -> None:
    command = _add_command(
        commands, gram, "compute a Gram matrix", "trees.txt --kernel ptk --normalize -o K.npy"
    )
    command.add_argument("data", metavar="DATA", help="the samples, one for each row")
    command.add_argument("--against", metavar="DATA", help="the columns' samples (default: DATA itself)")
    command.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="K.npy (any size; the same command resumes it), K.csv, or K.libsvm (for svm-train -t 4). "
        "Without it or --plot, a matrix of up to a million values is printed as CSV",
    )
    command.add_argument(
        "--plot", metavar="K.png", help="draw the matrix; without --against, sorted by class"
    )
    _add_kernel_arguments(command)
    _add_file_arguments(command)


def _add_nearest(commands: _Commands) -> None:
    command = _add_command(
        commands,
        nearest,
        "list each query's most alike samples, as CSV with positions from 0",
        "test.klp --against train.klp --kernel ptk --representation grct --normalize -k 3",
    )
    command.add_argument("queries", metavar="QUERIES", help="the samples to find neighbours for")
    command.add_argument("--against", metavar="DATA", required=True, help="the samples to search")
    command.add_argument("-k", type=int, default=5, help="neighbours for each query (default: 5)")
    _add_kernel_arguments(command)
    _add_file_arguments(command)


def _add_evaluate(commands: _Commands) -> None:
    command = _add_command(
        commands,
        evaluate,
        "train one-vs-rest SVMs, and print the accuracy, each class's F1 and the times",
        "train.klp test.klp --kernel sstk --representation grct --normalize -C 3",
    )
    command.add_argument("train", metavar="TRAIN", help="labelled samples")
    command.add_argument("test", metavar="TEST", nargs="?", help="without it, TRAIN is cross-validated")
    command.add_argument(
        "-C", type=float, default=3, help="the SVMs' cost of an error (default: 3, whatever a spec says)"
    )
    command.add_argument("--folds", type=int, default=5, help="of the cross-validation (default: 5)")
    _add_kernel_arguments(command)
    _add_file_arguments(command)


def _add_demo(commands: _Commands) -> None:
    command = _add_command(commands, demo, "find the most alike functions in Python's standard library", "")
    command.add_argument("--jobs", type=int, metavar="N", help="threads (default: every core)")


def _add_kernel_arguments(command: argparse.ArgumentParser) -> None:
    kernel = command.add_argument_group("the kernel")
    names = ", ".join(f"{key} ({name})" for key, name in named_kernels().items())
    kernel.add_argument(
        "--kernel",
        metavar="NAME|SPEC.json",
        required=True,
        help=f"one of {names}; or a KeLP spec, for any other",
    )
    kernel.add_argument(
        "--representation", metavar="R", help="the part of each example, or a table's column, to compare"
    )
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


def _add_file_arguments(command: argparse.ArgumentParser) -> None:
    files = command.add_argument_group("the files")
    files.add_argument("--format", metavar="F", help=f"{', '.join(READERS)} (default: told from the content)")
    files.add_argument("--label", metavar="COLUMN", help="a table's column of labels (default: label)")
    files.add_argument("--no-escapes", action="store_true", help="read a backslash in a tree as a letter")
    files.add_argument("--encoding", metavar="E", help="such as latin-1 (default: UTF-8, or as a BOM says)")
    files.add_argument("--vectors-encoding", metavar="E", help="the same, for --vectors")
