# Last week's numbers, and why. Try it as it is: signoff run weekly-kpis
task: >
  Write the weekly sales report for the leadership team. Give revenue and orders against the week
  before, in total and by region, and say what drove the change. Amounts are in US dollars.
rubric: rubrics/weekly-kpis.yaml
period: week  # The last complete one, Monday to Sunday. `--as-of DATE` counts from another day.

# `signoff init` made this database of made-up orders, which run a year ahead of that day.
# For new ones, delete it and run `signoff init` again.
sources:
  - name: by_region
    database: sqlite:///data/weekly-kpis.db
    share_rows: true
    sql: |
      SELECT region,
             round(sum(amount) FILTER (WHERE day >= :start), 2) AS revenue,
             round(sum(amount) FILTER (WHERE day < :start), 2) AS previous_revenue,
             count(*) FILTER (WHERE day >= :start) AS orders,
             count(*) FILTER (WHERE day < :start) AS previous_orders
      FROM orders
      WHERE day >= :previous_start AND day < :end
      GROUP BY region
      ORDER BY revenue DESC

  # The writer may query these rows to find out why, and is shown none unasked.
  - name: orders
    database: sqlite:///data/weekly-kpis.db
    share_rows: query
    sql: |
      SELECT order_id, day, region, product, amount
      FROM orders
      WHERE day >= :previous_start AND day < :end
    key: order_id
    rules:
      - {column: amount, required: true, min: 0}

writer:
  instructions: >
    Open with the result in two sentences. Then give a table and a bar chart by region. Then query
    the orders by product or day for what moved, and say so in up to three points.

schedule: {cron: "0 7 * * MON", timezone: UTC, active: false}

# With no chats here, the report or the escalation is saved under out/ and printed.
# deliver: [{telegram: "-1001234567890"}]
# escalate: [{telegram: "${OWNER_CHAT}"}]
