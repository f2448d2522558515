"""The one place that knows there is more than one kind of writer."""

from signoff.writing.messages_writer import MessagesWriter
from signoff.writing.spec import WriterSpec
from signoff.writing.writer import Desk, Writer


def writer_for(desk: Desk) -> Writer:
    if isinstance(desk.spec, WriterSpec) and desk.spec.backend == "managed":
        from signoff.writing.managed.writer import ManagedWriter

        return ManagedWriter(desk, desk.spec)
    return MessagesWriter(desk)
