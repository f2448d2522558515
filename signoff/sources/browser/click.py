"""Clicking the one thing that a selector means."""

from playwright.async_api import Error, Locator, Page

from signoff.sources.browser.flatten import loaded
from signoff.sources.download import Unreadable

MAX_MATCHES = 50

# `text=Yearly` also matches "billed yearly", so a control, and then the very words, come first.
_FIT = """(element, words) => {
  const control = element.closest("a, button, input, label, summary, [role=tab], [role=button], "
    + "[role=switch], [role=radio], [onclick]") || getComputedStyle(element).cursor === "pointer";
  return 2 * !!control + (element.textContent.trim().toLowerCase() === words);
}"""
_COVERED = """(element) => {
  element.scrollIntoView({block: "center", behavior: "instant"});
  const {x, y, width, height} = element.getBoundingClientRect();
  return !element.contains(element.getRootNode().elementFromPoint(x + width / 2, y + height / 2));
}"""
_CHOSEN = """(element) => !!(element.closest("label")?.control?.checked || element.closest(
  ":checked, [aria-selected=true], [aria-pressed=true], [aria-checked=true]"
) || (element.closest("a, button, li") ?? element).matches(".active, .is-active, .selected"))"""


class ClickFailed(Unreadable):
    def __init__(self, selector: str, why: str) -> None:
        super().__init__(f'`click: "{selector}"` {why}')


async def find(page: Page, selector: str) -> Locator:
    matches: list[Locator] = []
    try:
        for frame in filter(loaded, page.frames):
            matches += await frame.locator(selector).filter(visible=True).all()
    except Error as error:
        raise ClickFailed(selector, f"cannot be looked for ({summary(error)})") from None
    if not matches:
        raise ClickFailed(selector, "finds nothing on the page")
    if 1 < len(matches) <= MAX_MATCHES:
        words = selector.removeprefix("text=").strip().lower()
        fits = [await match.evaluate(_FIT, words) for match in matches]
        matches = [match for match, fit in zip(matches, fits, strict=True) if fit == max(fits)]
    if len(matches) > 1:
        raise ClickFailed(
            selector, f'finds {len(matches)} things; narrow it, or add " >> nth=0" for the first'
        )
    return matches[0]


async def is_chosen(target: Locator) -> bool:
    """The page marks it as the tab or option in force."""
    return bool(await target.evaluate(_CHOSEN))


async def press(target: Locator) -> None:
    if await target.evaluate(_COVERED):
        # A cookie notice lies over it, and is not ours to accept.
        await target.dispatch_event("click")
    else:
        await target.click(force=True)


def summary(error: Error) -> str:
    """Playwright's message, without the name of its call or its log."""
    return error.message.splitlines()[0].split(": ", 1)[-1][:200]
