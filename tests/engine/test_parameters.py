"""Setting parameters, and checking them for a call."""

import numpy as np

import kelpy


def test_an_object_and_its_own_parameter_are_set_together_in_any_order():
    kernel = kelpy.LinearKernel().normalized()
    kernel.set_params(base__lam=0.2, base=kelpy.SubTreeKernel())
    assert repr(kernel) == "NormalizationKernel(SubTreeKernel(lam=0.2))"


def test_a_call_leaves_the_very_objects_that_were_given():
    """scikit-learn's clone insists on it."""
    lam = np.float32(0.5)
    base = kelpy.SubTreeKernel(lam=lam)
    kernel = base.normalized()
    kernel.gram(["(a)"])
    assert kernel.base is base
    assert base.lam is lam
