"""Whether this machine can render pages."""

import shutil
from importlib.util import find_spec

from signoff.core.settings import Settings
from signoff.sources.download import Unreadable

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


class NoBrowser(Unreadable):
    """What is missing, with the command that mends it."""


def find_chromium(settings: Settings | None = None) -> str:
    """Raises `NoBrowser`."""
    chosen = (settings or Settings()).signoff_browser
    if chosen == "none":
        raise NoBrowser("there is no browser to render it: unset SIGNOFF_BROWSER, which is `none`")
    program = next(filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)), "")
    mends = []
    if not find_spec("playwright"):
        mends.append("run `pip install 'signoff[browser]'`")
    if chosen and not program:
        mends.append(f"correct SIGNOFF_BROWSER, since {chosen} is not a program")
    elif not program:
        mends.append("install Chromium or Chrome, as with `apt-get install chromium`")
    if mends:
        raise NoBrowser(f"there is no browser to render it: {', and '.join(mends)}")
    return program
