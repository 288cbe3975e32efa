"""Every public name is documented and typed, and every example in a docstring runs."""

import ast
import doctest
import importlib
import inspect
import re

import pytest
from helpers import DEBIANS_WORDNET, PACKAGE, source_files
from matplotlib import pyplot

PUBLIC_MODULES = ["kelpy", "kelpy.sklearn", "kelpy.plot", "kelpy.dask", "kelpy.testing"]
SECTION_HEADING = re.compile(r"(?m)^(\w[\w ]*)\n-{3,}\n")


def is_ours(thing):
    return thing.__module__.partition(".")[0] == "kelpy"


def public_objects():
    """The classes, functions, methods and properties. An inherited one is listed under its owner."""
    found = {}
    for module in map(importlib.import_module, PUBLIC_MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            found[f"{module.__name__}.{name}"] = thing
            if inspect.isclass(thing):
                found |= {f"{module.__name__}.{path}": member for path, member in public_members(thing)}
    return found


def public_members(cls):
    for name, member in inspect.getmembers(cls):
        function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        if not name.startswith("_") and inspect.isfunction(function) and is_ours(function):
            yield function.__qualname__, member if isinstance(member, property) else function


def examples():
    """Each docstring's, whether it is public or not."""
    found = {}
    for path in source_files():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if is_documented and ">>>" in (text := ast.get_docstring(node) or ""):
                place = f"{path.relative_to(PACKAGE).as_posix()}:{getattr(node, 'lineno', 1)}"
                found[f"{place}:{getattr(node, 'name', '')}"] = text
    return found


PUBLIC = public_objects()
CALLABLE = {name: thing for name, thing in PUBLIC.items() if not isinstance(thing, property)}
EXAMPLES = examples()


def sections_of(thing):
    """A numpydoc docstring's text under each heading. The summary's is ""."""
    summary, *rest = SECTION_HEADING.split(inspect.cleandoc(thing.__doc__ or ""))
    return {"": summary} | dict(zip(rest[::2], rest[1::2], strict=True))


def parameters_of(thing):
    return [p for p in inspect.signature(thing).parameters.values() if p.name not in ("self", "cls")]


def described_parameters(thing):
    """The names on each line of the section that an indented description follows."""
    headings = re.findall(r"(?m)^(\S[^:\n]*)(?::.*)?\n +\S", sections_of(thing).get("Parameters", ""))
    return [name.strip(" *") for heading in headings for name in heading.split(",")]


def test_the_search_finds_every_sort_of_name():
    sorts = ["kelpy.read", "kelpy.Tree.parse", "kelpy.Index.dot", "kelpy.LatentSemanticKernel.landmarks_"]
    assert {*sorts, "kelpy.sklearn.KernelClassifier.fit", "kelpy.dask.gram"} <= set(PUBLIC)
    assert "kelpy.plot.gram" in PUBLIC
    assert len(EXAMPLES) >= len(CALLABLE)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_summary(name):
    assert sections_of(PUBLIC[name])[""].strip()


@pytest.mark.parametrize("name", CALLABLE)
def test_a_docstring_describes_each_parameter_and_has_an_example(name):
    thing = CALLABLE[name]
    assert sorted(described_parameters(thing)) == sorted(p.name for p in parameters_of(thing))
    assert ">>>" in sections_of(thing).get("Examples", "")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_signature_has_types_that_say_something(name):
    thing = PUBLIC[name]
    function = thing.fget if isinstance(thing, property) else thing
    annotations = {p.name: p.annotation for p in parameters_of(function)}
    if not inspect.isclass(function):
        annotations["return"] = inspect.signature(function).return_annotation
    assert [key for key, annotation in annotations.items() if says_nothing(annotation)] == []


def says_nothing(annotation):
    """It is missing, or is Any, alone or in a union."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    outermost = re.sub(r"\[.*\]", "", text).split(" | ")
    return annotation is inspect.Parameter.empty or "Any" in outermost or text == "Optional[Any]"


@pytest.mark.parametrize("place", EXAMPLES)
def test_a_docstrings_examples_run(place, tmp_path, monkeypatch, request):
    text = EXAMPLES[place]
    if DEBIANS_WORDNET in text:
        text = text.replace(DEBIANS_WORDNET, request.getfixturevalue("wordnet_folder").as_posix())
    monkeypatch.chdir(tmp_path)
    session = doctest.DocTestParser().get_doctest(text, {}, place, None, 0)
    assert not any(example.options.get(doctest.SKIP) for example in session.examples)
    try:
        assert doctest.DocTestRunner(verbose=False).run(session).failed == 0
    finally:
        pyplot.close("all")
