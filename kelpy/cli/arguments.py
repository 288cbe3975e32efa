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
from kelpy.cli.predict import predict
from kelpy.cli.train import train
from kelpy.io.reading import READERS
from kelpy.structures.biochemistry.molecules import ATOM_LABELS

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
    _add_train(commands)
    _add_predict(commands)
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
        "train SVMs, and print the accuracy, F1 and AUC, or for regression the RMSE and R2",
        "train.klp test.klp --kernel sstk --representation grct --normalize -C 3",
    )
    command.add_argument("train", metavar="TRAIN", help="labelled samples")
    command.add_argument("test", metavar="TEST", nargs="?", help="without it, TRAIN is cross-validated")
    _add_learner_arguments(command, "3, whatever a spec says")
    _add_kernel_arguments(command)
    _add_file_arguments(command)


def _add_train(commands: _Commands) -> None:
    command = _add_command(
        commands,
        train,
        "train a model, tune it by cross-validation, and save it",
        "train.klp --kernel sstk --representation grct --normalize --set lam=0.2,0.4 -C 1,10 -o model.kelpy",
    )
    command.add_argument("data", metavar="DATA", help="labelled samples")
    command.add_argument("-o", "--output", metavar="MODEL", required=True, help="the model's file")
    _add_learner_arguments(command, "a learner's spec's c, or else 3")
    _add_kernel_arguments(command)
    _add_file_arguments(command)


def _add_predict(commands: _Commands) -> None:
    command = _add_command(
        commands,
        predict,
        "apply a saved model, and list its predictions as CSV with positions from 0",
        "model.kelpy test.klp --scores -o predictions.csv",
    )
    command.add_argument("model", metavar="MODEL", help="from kelpy train, or from kelpy.save")
    command.add_argument("data", metavar="DATA", help="the samples, which need no labels")
    command.add_argument("-o", "--output", metavar="OUT.csv", help="without it, the CSV is printed")
    command.add_argument("--scores", action="store_true", help="add each class's score")
    command.add_argument(
        "--explain",
        action="store_true",
        help="add the parts that weigh most in each prediction",
    )
    command.add_argument("--reasons", type=int, default=3, metavar="N", help="how many (default: 3)")
    command.add_argument(
        "--representation", metavar="R", help="the part or column to use (default: the one used in training)"
    )
    command.add_argument("--jobs", type=int, metavar="N", help="threads (default: every core)")
    _add_file_arguments(command)


def _add_learner_arguments(command: argparse.ArgumentParser, usual_cost: str) -> None:
    learner = command.add_argument_group(
        "the learner",
        "-C, --epsilon and --set take several values between commas, such as\n"
        "-C 1,10 --set lam=0.2,0.4. Cross-validation on the training samples then chooses.",
    )
    learner.add_argument("--regression", action="store_true", help="predict numbers, and not classes")
    learner.add_argument("-C", action="append", help=f"the SVMs' cost of an error (default: {usual_cost})")
    learner.add_argument(
        "--epsilon", metavar="E", action="append", help="in regression, the error that is free (default: 0.1)"
    )
    learner.add_argument(
        "--solver",
        choices=("kernel", "linear"),
        default="kernel",
        help="linear trains on the kernel's explicit features, and needs no Gram matrix (default: kernel)",
    )
    learner.add_argument("--folds", type=int, default=5, help="of each cross-validation (default: 5)")


def _add_demo(commands: _Commands) -> None:
    command = _add_command(commands, demo, "compare all the functions of Python's standard library", "")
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
        "--vectors", metavar="FILE", help="word vectors, which give sptk or seqk a similarity"
    )
    kernel.add_argument("--vectors-encoding", metavar="E", help="as --encoding, for --vectors")
    kernel.add_argument(
        "--intersection", action="store_true", help="sum the smaller counts: on wl, the optimal assignment"
    )
    kernel.add_argument(
        "--tanimoto", action="store_true", help="take Tanimoto's coefficient: with --intersection, MinMax"
    )
    kernel.add_argument("--normalize", action="store_true", help="divide by sqrt(K(x, x) K(y, y))")
    kernel.add_argument("--jobs", type=int, metavar="N", help="threads (default: every core)")


def _add_file_arguments(command: argparse.ArgumentParser) -> None:
    files = command.add_argument_group("the files")
    files.add_argument("--format", metavar="F", help=f"{', '.join(READERS)} (default: told from the content)")
    files.add_argument("--label", metavar="COLUMN", help="the column or property of labels (default: label)")
    files.add_argument(
        "--atom-label",
        choices=ATOM_LABELS,
        help="for molecules: full adds charge, hydrogens, aromaticity and chirality (default: element)",
    )
    files.add_argument("--no-escapes", action="store_true", help="read a backslash in a tree as a letter")
    files.add_argument("--encoding", metavar="E", help="such as latin-1 (default: UTF-8, or as a BOM says)")
