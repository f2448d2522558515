"""A rendered page as one piece of HTML, for the same reader as any other page."""

from contextlib import suppress
from importlib.resources import files

from playwright.async_api import Error, Frame

from signoff.sources.fetcher import MAX_BYTES, Unreadable

WATCH = files(__package__).joinpath("watch.js").read_text("utf-8")
_FLATTEN = files(__package__).joinpath("flatten.js").read_text("utf-8")
_PLACE = "(element, html) => { __signoff.frames.set(element, html) }"


def loaded(frame: Frame) -> bool:
    """A frame that has not been answered has no address, and a script in it would never return."""
    return bool(frame.url) and not frame.url.startswith("chrome-error:") and not frame.is_detached()


async def flatten(frame: Frame) -> tuple[str, int]:
    """With how many frames in sight could not be read."""
    unread = 0
    for child in filter(loaded, frame.child_frames):
        with suppress(Error):  # It went away meanwhile. If its place is still there, that counts.
            html, unread_within = await flatten(child)
            await (await child.frame_element()).evaluate(_PLACE, html)
            unread += unread_within
    options = {"inner": frame.parent_frame is not None, "limit": MAX_BYTES}
    if not (flat := await frame.evaluate(_FLATTEN, options)):
        raise Unreadable(f"once rendered, larger than the limit of {MAX_BYTES / 1e6:g} MB")
    return flat[0], unread + flat[1]
