"""The names under which classes are stored."""

import importlib
import pickle
import sys

import pytest

import kelpy
from kelpy.kernels.parameters import registered
from kelpy.storage import pickles, registry
from kelpy.storage.fingerprint import fingerprint


class Mine(kelpy.SubTreeKernel):
    pass


@pytest.mark.parametrize("package", ["kelpy", "kelpy.sklearn"])
def test_public_classes_and_functions_pickle_under_their_public_names(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        thing = getattr(module, name)
        stored = pickle.dumps(thing, protocol=0)  # which is text
        assert stored.startswith(f"c{package}\n{name}\n".encode())
        assert pickle.loads(stored) is thing


def test_a_pickled_kernel_and_its_samples_name_no_inner_module(case, rng):
    assert b"kelpy." not in pickle.dumps(case.sample(rng))
    if case.has_spec:
        assert b"kelpy." not in pickle.dumps(case.kernel)


def test_a_subclass_has_no_spec_name():
    for kernel in Mine(), Mine().normalized():
        with pytest.raises(ValueError, match="Mine has no spec"):
            kernel.to_spec()
    assert registry.spec_entries()["stk"].cls is kelpy.SubTreeKernel


def test_a_subclass_is_not_stored_as_its_parent(tmp_path):
    assert fingerprint([Mine()]) != fingerprint([kelpy.SubTreeKernel()])
    latent = kelpy.LatentSemanticKernel(Mine(), n_components=1).fit(["(a b)"])
    with pytest.raises(ValueError, match="holds a Mine, which cannot be saved"):
        latent.save(tmp_path / "model")


@pytest.mark.parametrize(("name", "spec"), [("SubTreeKernel", "new"), ("New", "stk")])
def test_a_name_is_given_once(name, spec, own_registry):
    with pytest.raises(RuntimeError, match="a name that another class has"):
        registered(name, spec=spec)(type("New", (kelpy.Kernel,), {}))


@pytest.mark.parametrize("old", pickles.MOVED)
def test_an_old_modules_name_does_not_pass_for_the_new_modules_file(old):
    assert not hasattr(sys.modules[old], "__file__")
