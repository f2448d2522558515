# An answer that must be reached the right way: the rubric grades the tool calls too.
task: >
  Customer C-1042 returned their headphones, opened, on 2026-03-20.
  Tell them how much they will be refunded, and why, in under 120 words.
rubric: rubrics/refund-answer.yaml
verify: false  # The rubric knows the right amount, and grades apart how it was reached.

writer:
  instructions: Write to the customer, plainly. Work out the amount with calculate.
  tools:
    - python: deployments/refund-answer/tools.py:search_orders
    - python: deployments/refund-answer/tools.py:get_refund_policy

max_iterations: 3

# With no chats here, the report or the escalation is saved under out/ and printed.
# deliver: [{telegram: "-1001234567890"}]
# escalate: [{telegram: "${OWNER_CHAT}"}]
