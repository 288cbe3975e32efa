"""`kelpy train`: fits a model, tunes it if the options list several values, and saves it."""

from argparse import Namespace

from kelpy.cli.files import check_output, naming_rows
from kelpy.cli.kernel_options import spec_cost
from kelpy.cli.learning import USUAL_COST, Learner, Trained, read_labelled
from kelpy.storage.model_file import save


def train(options: Namespace) -> None:
    cost = None if options.C else spec_cost(options.kernel)
    learner = Learner(options, USUAL_COST if cost is None else cost)
    check_output("-o", options.output, filter(None, [options.data, options.kernel, options.vectors]))
    [data] = read_labelled([options.data], options)
    with naming_rows(learner.kernels, {options.data: data.samples}):
        trained = learner.train(data)
    model = trained.model
    reading = {"label": options.label, "atom_label": options.atom_label}
    model.read_options_ = {name: value for name, value in reading.items() if value is not None}
    save(model, options.output)

    if trained.scores:
        _print_scores(learner, trained, "RMSE" if options.regression else "accuracy")
    what = "a regressor" if options.regression else f"a classifier of {len(model.classes_):,} classes"
    print(f"saved {options.output}: {what}, from {len(data.y):,} samples, with C={model.C:g}")


def _print_scores(learner: Learner, trained: Trained, measure: str) -> None:
    print(f"{measure:>8}  by cross-validation")
    for setting, score in zip(learner.settings, trained.scores, strict=True):
        print(f"{score:8.4f}  {setting.description}")
    print(f"\nbest: {trained.best.description}")
