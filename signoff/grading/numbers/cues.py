"""Words that say how a figure was worked out."""

import re


def _cue(stems: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{stems})", re.I)


UP = _cue(
    r"up\b(?! to)|ris|rose|rais|increas|more\b|higher|above|gr[eo]w|jump|hike|gain|\+"
    r"|(?-i:premium)\b|markup|dearer|pricier|larger|bigger|uplift|extra"
)
DOWN = _cue(
    r"down\b|fall|fell|drop|decreas|declin|less\b|lower|below|cut|sav|discount|off\b|cheaper"
    r"|reduc|fewer|smaller|under\b|undercut|markdown|shr[aiu]nk|(?<!\d)-\d"
)
CHANGE = _cue(
    rf"{UP.pattern}|{DOWN.pattern}"
    r"|adds|gap|differen|apart|spread|chang|remain|lea[vd]|rest\b"
)
TOTAL = _cue(r"total|sum\b|combin|together|both|all\b|overall|add|plus|bring|comes? to|=|\+")
REST = _cue(r"remain|rest\b|other|leav")
AVERAGE = _cue(r"average|mean\b|midpoint")
MONTHLY = _cue("month")
YEARLY = _cue(r"year|annu|yr\b|arr\b|12\b|twelve")
EACH = _cue(r"per\b|each|apiece|average|/|(?<=[\ds] )an? [a-z]|ratio|:1")
BREAK_EVEN = _cue(
    r"pays? (?:for it|off|back)|breaks?.even|equ[ai]|worth|buys|(?:same|much) as|price of"
)
SHARE = _cue(r"of\b|share|rate")
FULL_STOP = re.compile(r"[.!?] +[A-Z]")
PAIRED = re.compile(r" \(?(?:\w+ )?(?:\w+|vs\.|→) ")
PART_OF = re.compile(r" (?:\w+ )?(?:out )?of (?:its |their |the |all )?")
