verify: true  # Adds citations, figures, names and support.
criteria:
  - {id: complete, check: covers_findings}   # No broken rule is left out.
  - id: ranked
    judge: Puts the problems in order of the harm they could do, and says why the first is worst.
    weight: 2
  - id: actionable
    judge: Gives a specific next step for each problem, and presents no guess at a cause as fact.
    weight: 2
