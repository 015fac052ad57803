"""`help()` on any public name tells every parameter, what comes back, and an example."""

import dataclasses
import inspect
import re

import pytest

import seqcluster
from seqcluster.estimator import SequenceKMeans

PUBLIC = {name: getattr(seqcluster, name) for name in seqcluster.__all__}
DOCUMENTED = [
    member
    for member in (*PUBLIC.values(), SequenceKMeans)
    if inspect.isfunction(member) or inspect.isclass(member)
]


def parse_sections(member):
    """The text under each heading of a numpydoc docstring."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(member), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("member", DOCUMENTED, ids=lambda member: member.__name__)
def test_docstring_is_complete(member):
    sections, signature = parse_sections(member), inspect.signature(member)
    entries = sections.get("Parameters", "") + sections.get("Attributes", "")
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"^(\S[^:\n]*)", entries, re.M))))
    fields = dataclasses.fields(member) if dataclasses.is_dataclass(member) else ()
    internal = {field.name for field in fields if not field.repr}
    assert {name for name in signature.parameters if name[0] != "_"} - internal <= listed
    assert ">>>" in sections["Examples"]
    if inspect.isfunction(member) and signature.return_annotation not in (None, "None"):
        assert sections["Returns"]
