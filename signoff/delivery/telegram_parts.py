"""A message as Telegram's texts, photos and documents, each within its limits."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace

from signoff.core.draft import tree
from signoff.core.markup import literal
from signoff.delivery.channel import REPEAT_NOTICE, Part
from signoff.delivery.message import Attachment, Message
from signoff.editions import text
from signoff.editions.edition import Blocks, Edition, blocks_of
from signoff.editions.pictures import chart_of, pictures_of
from signoff.editions.styled import Styled, utf16_offsets
from signoff.editions.tables import tables_in

MAX_TEXT_UNITS = 4096
MAX_CAPTION_UNITS = 1024
MAX_DOCUMENT_BYTES = 50_000_000


def parts_of(message: Message) -> list[Part]:
    edition = message.edition()
    edition = replace(edition, footer=edition.footer + blocks_of(literal(message.reply_hint)))
    parts = list(_illustrated(edition) if message.report else _texts(text.render(edition)))
    if parts and message.buttons:
        # A report ends in its stamp, so this is no photo.
        parts[-1]["buttons"] = [[button.label, str(button.press)] for button in message.buttons]
    return parts + [_file_part(file) for file in message.attachments if file.content]


def _illustrated(edition: Edition) -> Iterator[Part]:
    """Each picture comes in its place, between the text before it and the text after."""
    preface, body, start, way = edition.preface, edition.body, 0, edition.right_to_left
    for at, block in enumerate(body):
        photos = [(c.content, c.title or "Chart") for c in map(chart_of, tables_in([block])) if c]
        as_table = []
        if isinstance(block, tree.Table) and not text.fits_a_phone(block):
            as_table = [(picture, "Table") for picture in pictures_of(block, way)]
        if photos or as_table:
            # A section's heading goes with its picture, so that the picture can be forwarded.
            end = at - (at > max(start, 1) and isinstance(body[at - 1], tree.Heading))
            yield from _texts(text.render(Edition(preface, body=body[start:end]), way))
            yield from _photos(photos + as_table, body[end:at], block, way, bool(as_table))
            preface, start = (), at + 1
    yield from _texts(text.render(replace(edition, preface=preface, body=body[start:]), way))


def _photos(
    photos: list[tuple[bytes, str]], heading: Blocks, block: tree.Block, way: bool, fold: bool
) -> Iterator[Part]:
    """The block's own text is the last one's caption, or follows it if it is too long."""
    room = MAX_CAPTION_UNITS - len(REPEAT_NOTICE)
    title = text.render(Edition(body=heading), way)
    captions = [next((title if title.text else Styled(name)).split(room)) for _, name in photos]
    words = text.caption(heading, block, way, fold)
    if fits := len(pieces := list(words.split(room))) == 1:
        captions[-1] = pieces[0]
    for (picture, _), caption in zip(photos, captions, strict=True):
        yield _text_part(caption) | {"photo": b64encode(picture).decode()}
    if not fits:
        yield from _texts(words)


def _texts(styled: Styled) -> Iterator[Part]:
    return map(_text_part, styled.split(MAX_TEXT_UNITS - len(REPEAT_NOTICE)))


def _text_part(piece: Styled) -> Part:
    units = utf16_offsets(piece.text)
    entities = [
        {"type": m.type, "offset": units[m.start], "length": units[m.end] - units[m.start]}
        | {key: value for key, value in (("url", m.url), ("language", m.language)) if value}
        for m in piece.marks
    ]
    return {"text": piece.text, "entities": entities}


def _file_part(file: Attachment) -> Part:
    if len(file.data) > MAX_DOCUMENT_BYTES:
        return _text_part(Styled(f"{file.name} is over Telegram's limit of 50 MB."))
    return dict(zip(("filename", "document", "encoding"), file.stored(), strict=False))
