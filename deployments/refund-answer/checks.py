"""The known answer. The writer is shown a check's docstring and gaps, so neither gives it away."""

import re


def right_amount(draft, dollars: float) -> list[str]:
    """States the right amount to be refunded."""
    sentences = (part for claim in draft.claims for part in re.split(r"(?<=\.)\s", claim.text))
    about_refund = " ".join(part for part in sentences if "refund" in part.lower())
    amounts = re.findall(r"\$(\d[\d,]*(?:\.\d+)?)", about_refund)
    if dollars in (float(amount.replace(",", "")) for amount in amounts):
        return []
    return ["The refund is missing or wrong. Work it out again from the order and the policy."]
