"""The writer is shown a check's docstring and gaps, so neither gives the known answer away."""

import re


def right_amount(draft, evidence, known: dict[str, float]) -> list[str]:
    """States the right amount to be refunded."""
    words = set(re.findall(r"[\w-]+", evidence.task))
    dollars = next((amount for key, amount in known.items() if words >= set(key.split())), None)
    if dollars is None:
        return ["No refund is on record for this return, so a person must look at it."]
    sentences = (part for claim in draft.claims for part in re.split(r"(?<=\.)\s", claim.text))
    about_refund = " ".join(part for part in sentences if "refund" in part.lower())
    amounts = re.findall(r"\$(\d[\d,]*(?:\.\d+)?)", about_refund)
    if dollars in (float(amount.replace(",", "")) for amount in amounts):
        return []
    return ["The refund is missing or wrong. Work it out again from the order and the policy."]
