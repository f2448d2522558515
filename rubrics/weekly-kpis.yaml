verify: true  # Adds citations, figures, names and support. A deployment's `period` adds its check.
criteria:
  - id: headline
    judge: Opens with total revenue and its change on the week before.
  - id: explained
    judge: Says which regions or products drove the change, and presents no guess at a cause as fact.
    weight: 2
