# One page on one competitor. Change the name and the sources, then: signoff run competitor-brief
task: >
  Write a one-page brief on our competitor Linear (linear.app), for our founders.
  Cover what they charge, who they sell to, their latest move, and any criticism on the open web.
rubric: rubrics/competitor-brief.yaml

sources:
  - url: https://linear.app/pricing
  - url: https://linear.app/about
  - url: https://linear.app/changelog

writer:
  web_search: 5  # Finds news and articles. Each search costs about a cent, plus its results.
  instructions: >
    Reddit, G2, Capterra, X and LinkedIn refuse programs, so they cannot be cited. Look in blogs,
    the trade press and Hacker News. If no criticism can be read, write "No data:" and the reason.

schedule: {cron: "0 7 * * MON", timezone: UTC, active: false}

# With no chats here, the report or the escalation is saved under out/ and printed.
# deliver: [{telegram: "-1001234567890"}]
# escalate: [{telegram: "${OWNER_CHAT}"}]
