# One page on one competitor. It names no company: change that in the deployment's file.
# No criterion has a weight, so each one blocks.
verify: true  # Adds citations, figures, names and support.
criteria:
  # Decided by code.
  - {id: sections, check: sections, sections: [Pricing, Customers, Latest move, Criticism]}
  - {id: cited, check: cited, sections: [Pricing, Customers, Latest move, Criticism]}
  - {id: recent, check: freshness, sections: [Latest move], days: 90, at_least: 1}
  - {id: primary-source, check: source_mix}  # Primary: the sites of the deployment's sources.
  - {id: one-page, check: length, max_words: 550}

  # Decided by the judge.
  - id: price
    judge: Gives at least one exact price in dollars, and says what it buys.
  - id: customers
    judge: Says who the company sells to, quoting the company's own words.
  - id: move
    judge: Reports a product, funding or hiring move that is dated within the last 90 days.
  - id: criticism
    judge: >
      Gives a specific criticism made by someone other than the company, and says who made it,
      or says "No data" and why none could be read.
