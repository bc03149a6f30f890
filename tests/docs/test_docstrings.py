"""All that is public has a full numpydoc docstring, and a signature that one can read."""

import dataclasses
import inspect
import re
from functools import cached_property

import pytest

MAX_SIGNATURE = 450
HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
#: A line of names, perhaps with a type, above an indented description.
ENTRY = re.compile(r"^([*\w]+(?:, [*\w]+)*)(?: : .*)?\n +\S", re.MULTILINE)


def is_ours(value):
    return callable(value) and getattr(value, "__module__", "").startswith("kmeansx")


def members(owner, path):
    """Its public functions and classes, and their methods, inherited ones too."""
    for name in getattr(owner, "__all__", dir(owner)):
        if name.startswith("_"):
            continue
        value = getattr(owner, name)
        if isinstance(value, property | cached_property):
            value = value.fget if isinstance(value, property) else value.func
        if is_ours(value):
            yield f"{path}.{name}", value
            if inspect.isclass(value):
                yield from members(value, f"{path}.{name}")


def faults(value):
    """What its own docstring lacks. The fields of a record stand under Attributes."""
    _, *parts = HEADING.split(inspect.cleandoc(value.__doc__ or ""))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    signature = inspect.signature(value)
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
    entries = ENTRY.findall(sections.get("Attributes" if is_record else "Parameters", ""))
    described = {name.lstrip("*") for entry in entries for name in entry.split(", ")}
    taken = {name for name in signature.parameters if name != "self" and name[0] != "_"}

    found = [f"{name} is not described" for name in sorted(taken - described)]
    found += [f"{name} is no parameter" for name in sorted(described - taken)]
    result = "Yields" if inspect.isgeneratorfunction(value) else "Returns"
    has_result = signature.return_annotation not in (None, "None")
    if has_result and not inspect.isclass(value) and not sections.get(result, "").strip():
        found.append(f"no {result}")
    if ">>> " not in sections.get("Examples", ""):
        found.append("no Examples")
    if len(str(signature)) > MAX_SIGNATURE:
        found.append("a long signature")
    return found


@pytest.mark.parametrize(
    "name, samples",
    [
        ("kmeansx", ["load", "BisectingKMeans.predict", "KMeans.transform", "Step.inertia"]),
        ("kmeansx.dask", ["KMeans", "KMeans.fit_transform", "KMeans.save"]),
        ("kmeansx.patch", ["apply"]),
        ("kmeansx.plot", ["animation"]),
        ("kmeansx.reference", ["Result", "lloyd"]),
    ],
)
def test_all_that_is_public_is_documented(name, samples):
    public = dict(members(pytest.importorskip(name), name))
    assert {f"{name}.{sample}" for sample in samples} <= public.keys()
    assert {path: found for path, value in public.items() if (found := faults(value))} == {}


def test_what_a_docstring_lacks_is_found():
    def scale(X, factor, offset) -> float:
        """Scale X.

        Parameters
        ----------
        factor : float
        X, axis : ndarray
            The rows.
        """

    assert faults(scale) == [
        "factor is not described",
        "offset is not described",
        "axis is no parameter",
        "no Returns",
        "no Examples",
    ]
