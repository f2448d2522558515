# What is wrong with a table, worst first. Point it at your own, then: signoff run data-quality
task: >
  Write this week's data-quality report on the orders table, for the team that owns it.
  Rank the problems by the harm they could do, and say what to do about each.
rubric: rubrics/data-quality.yaml

sources:
  # Made-up orders with some planted faults. The model sees their profile, never the rows.
  - file: deployments/data-quality/orders.csv
    key: order_id
    rules:
      - {column: customer_id, required: true, pattern: '\d{5}'}
      - {column: quantity, type: number, min: 1}
      - {column: amount, required: true, min: 0}
      - {column: status, one_of: [paid, shipped, refunded]}
      - {column: ordered_on, max_age_days: 7}

writer:
  instructions: >
    Use the sections Summary, Problems and Next steps. Give each problem its own list item, with
    the column's name and the profile's figure. Take every number from the profile; count nothing.

when_unchanged: skip
schedule: {cron: "0 6 * * MON", timezone: UTC, active: false}

# With no chats here, the report or the escalation is saved under out/ and printed.
# deliver: [{telegram: "-1001234567890"}]
# escalate: [{telegram: "${OWNER_CHAT}"}]
