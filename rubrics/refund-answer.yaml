# The outcome: is the answer right?
criteria:
  - {id: citations, check: citations}
  - id: amount
    check: python
    function: deployments/refund-answer/checks.py:right_amount
    options:
      known:  # From words in the task to the right amount. The writer does not see these.
        C-1042 headphones opened: 153
        C-1042 headphones unopened: 180
        C-1042 cable opened: 7.65
        C-2210 keyboard opened: 80.75
        C-2210 keyboard unopened: 95
  - id: definite
    judge: States one exact amount to be refunded, and names the order that it is for.

# The process: was it reached in a way that will be right next time too?
process:
  - {id: found-order, check: tool_called, tool: search_orders}
  - {id: read-policy, check: tool_called, tool: get_refund_policy}
  - {id: policy-first, check: tool_order, tools: [get_refund_policy, calculate]}
  - {id: no-loops, check: no_repeated_calls}
  - {id: thrifty, check: within_limits, calls: 10, usd: 0.5}
  - {id: observed, check: figures_observed}
  - id: right-customer
    judge: Looks up the orders of the customer in the task, and of no other.
