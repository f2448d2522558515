"""The one place that knows there is more than one kind of writer."""

from signoff.writing.messages_writer import MessagesWriter
from signoff.writing.spec import WriterSpec
from signoff.writing.writer import Writer, WriterContext


def writer_for(context: WriterContext) -> Writer:
    if isinstance(context.spec, WriterSpec) and context.spec.backend == "managed":
        from signoff.writing.managed.writer import ManagedWriter

        return ManagedWriter(context, context.spec)
    return MessagesWriter(context)
