"""What to tell the writer about a figure that nothing grounds."""

from collections.abc import Sequence

from signoff.core.draft import Claim
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.profile import Profile
from signoff.grading.numbers.stated import Stated
from signoff.grading.numbers.tool_results import Calculation, ToolResult

_MOST_NAMED = 3


def explain(
    figure: Figure, text: str, block: Claim, context: Sequence[str], sources: Sequence[Stated]
) -> str:
    """The fault and its mend, to follow the figure in a sentence."""
    if not sources:
        if block.marks:
            return "cites nothing that can be read. Cite a live source for it, or remove it."
        if block.kind in ("heading", "header"):
            return "is in no source cited beneath it. State and cite it there, or remove it."
        return f"has no citation. Add the [n] of its source to this {block.kind}, or remove it."
    for source in sources:
        if fault := _fault_of(source, figure, text, context):
            return fault
    where = " or ".join(source.snapshot.address for source in sources[:_MOST_NAMED])
    where += " or the other sources" if len(sources) > _MOST_NAMED else ""
    return (
        f"is not in {where}.{_nearest(figure, sources)} Use the source's figure, cite one that "
        "states this, or remove it. If you worked it out, check it and state its inputs here."
    )


def _fault_of(source: Stated, figure: Figure, text: str, context: Sequence[str]) -> str | None:
    address = source.snapshot.address
    if isinstance(source, Calculation) and source.flaw:
        return (
            f"is not grounded by {address}, which {source.flaw}. "
            "Cite the sources of its operands, or remove the figure."
        )
    if isinstance(source, ToolResult) and Stated(source.snapshot).states(figure):
        return f"comes from the input of {address}. Cite a source that states it, or remove it."
    if isinstance(source, Profile) and (columns := source.columns_for(figure, text, context)):
        return (
            f"is not in the profile of {address} for {' or '.join(columns)}. "
            "Copy that column's number, or name the right column beside it."
        )
    for stated in source.closest(figure):
        if figure.same_number(stated) and (conflict := figure.conflict(stated)):
            if not (stated.kinds or stated.counts_things):
                continue
            shown = stated.text if stated.kinds else f"{stated.text} {stated.noun}"
            return f'differs in {conflict} from "{shown}" in {address}. Match it, or remove it.'
    return None


def _nearest(figure: Figure, sources: Sequence[Stated]) -> str:
    alike = [
        stated
        for source in sources
        for stated in source.closest(figure)
        if stated.end and stated.kinds & figure.kinds and stated.value
    ]
    ranked = sorted(alike, key=lambda stated: abs(stated.value - figure.value))
    shown = list(dict.fromkeys(f'"{stated.text}"' for stated in ranked))[:_MOST_NAMED]
    return f" The nearest there: {', '.join(shown)}." if shown else ""
