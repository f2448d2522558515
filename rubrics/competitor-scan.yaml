# The weekly briefing. A criterion with no weight is blocking. The weights add up to 8, so 40 points.
pass_score: 28
verify: true  # Adds citations, figures, names and support.

criteria:
  - id: sections
    check: sections
    sections: [Market Shifts, Competitor Moves, Audience Signals, Risk Flags, 3 Ship-Now Actions]

  - {id: shifts-cited, check: cited, section: Market Shifts}

  - id: specifics
    judge: >
      Competitor Moves gives an exact price (not a range) or a named feature for each competitor.

  - id: action-fields
    check: fields
    section: 3 Ship-Now Actions
    fields: [ACTION, OWNER, DEADLINE, EXPECTED IMPACT]

  # An action's targets and deadline are its own, not a source's.
  - {id: figures, check: figures, exempt: [3 Ship-Now Actions]}

  - id: complete
    check: sections
    weight: 2
    sections:
      - {title: Market Shifts, min_items: 3, max_items: 5}
      - {title: Competitor Moves, min_items: 1}
      - {title: Audience Signals, min_items: 1}
      - {title: Risk Flags, min_items: 1}
      - {title: 3 Ship-Now Actions, min_items: 3, max_items: 3}

  - id: no-speculation
    check: banned_phrases
    weight: 2
    phrases: [might, may, could, maybe, perhaps, possibly, probably, likely, seems, seem, appears to,
              apparently, presumably, potentially, we think, we believe, rumored, rumoured]
    allow: [could not, couldn't]

  - {id: fresh, check: freshness, days: 14, share: 0.6, weight: 2}

  - id: small-actions
    weight: 1
    judge: Each of the Ship-Now Actions can be done by one person in under four hours.

  - {id: no-repeats, check: no_repeats, reports: 1, weight: 1}
