"""A rendered page as one piece of HTML, for the same reader as any other page."""

from contextlib import suppress
from importlib.resources import files

from playwright.async_api import Error, Frame

from signoff.sources.download import Unreadable
from signoff.sources.fetcher import MAX_BYTES

WATCH = files(__package__).joinpath("watch.js").read_text("utf-8")
_FLATTEN = files(__package__).joinpath("flatten.js").read_text("utf-8")
_PLACE = "(element, html) => { __signoff.frames.set(element, html) }"


def loaded(frame: Frame) -> bool:
    """A frame that has not been answered has no address, and a script in it would never return."""
    return bool(frame.url) and not frame.url.startswith("chrome-error:") and not frame.is_detached()


async def flatten(frame: Frame) -> str:
    """A frame that did not load stays an `iframe`, which the reader reports as unread."""
    for child in filter(loaded, frame.child_frames):
        with suppress(Error):  # It went away meanwhile.
            await (await child.frame_element()).evaluate(_PLACE, await flatten(child))
    options = {"inner": frame.parent_frame is not None, "limit": MAX_BYTES}
    if (html := await frame.evaluate(_FLATTEN, options)) is None:
        raise Unreadable(f"once rendered, larger than the limit of {MAX_BYTES / 1e6:g} MB")
    return str(html)
