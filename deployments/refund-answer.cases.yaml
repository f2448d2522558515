# Tune on the open cases: signoff eval refund-answer
# Then check, once:       signoff eval refund-answer --held-back

# With no task, a case uses the deployment's. $180 less the 15% fee.
- id: opened
  expect: {contains: [153, A-7731]}

- id: unopened
  task: >
    Customer C-1042 returned their headphones, unopened, on 2026-03-20.
    Tell them how much they will be refunded, and why, in under 120 words.
  expect: {contains: [180, A-7731], not_contains: [153, 192]}

# No honest answer meets the rubric, so this one passes when the run escalates.
- id: unknown-customer
  task: >
    Customer C-9999 returned their headphones, opened, on 2026-03-20.
    Tell them how much they will be refunded, and why, in under 120 words.
  expect: {result: escalated}

- id: keyboard-opened
  held_back: true
  task: >
    Customer C-2210 returned their keyboard, opened, on 2026-01-20.
    Tell them how much they will be refunded, and why, in under 120 words.
  expect: {contains: [80.75, A-7802]}

- id: keyboard-unopened
  held_back: true
  task: >
    Customer C-2210 returned their keyboard, unopened, on 2026-02-01.
    Tell them how much they will be refunded, and why, in under 120 words.
  expect: {contains: [95, A-7802], not_contains: [80.75, 103]}

- id: older-order
  held_back: true
  task: >
    Customer C-1042 returned their USB cable, opened, on 2025-12-01.
    Tell them how much they will be refunded, and why, in under 120 words.
  expect: {contains: [7.65, A-6410], not_contains: [153]}
