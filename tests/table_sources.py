"""Reading one table source in a folder, with no run around it."""

from datetime import date

from pydantic import TypeAdapter

from signoff.sources.kinds import AnySource
from signoff.sources.source import SourceContext

TODAY = date(2026, 12, 1)


def source(root, **keys):
    return TypeAdapter(AnySource).validate_python(keys, context={"root": root})


def source_context(root, baseline=None, as_of=TODAY, period=None):
    return SourceContext(root, None, as_of, lambda address: baseline, lambda name: None, period)


def read(root, baseline=None, as_of=TODAY, period=None, **keys):
    around = source_context(root, baseline, as_of, period)
    return source(root, **keys).read(around)[0].model_copy(update={"watched": True})


def read_csv(root, content, **keys):
    (root / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read(root, file="t.csv", **keys)


def column(snapshot, name):
    return snapshot.facts["profile"]["columns"][name]
