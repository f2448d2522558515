# The weekly briefing. Change the company, the competitors and the sources, then:
# signoff run competitor-scan
task: >
  Write this week's competitor scan for Acme, which sells an issue tracker to software teams.
  The readers are its founders. The competitors are Linear, Shortcut and Asana.
  Say what shifted in the market, what each competitor did, what our audience asks for on the
  open web, what could hurt us, and which 3 actions we can ship now.
rubric: rubrics/competitor-scan.yaml

sources:
  - url: https://linear.app/pricing
  - url: https://linear.app/changelog
  - url: https://www.shortcut.com/pricing
  - url: https://asana.com/pricing

writer:
  web_search: 8  # Finds news and articles. Each search costs about a cent, plus its results.
  instructions: >
    Lead with what changed since the last briefing. Keep each item to two sentences.
    Reddit, G2, Capterra, X and LinkedIn refuse programs, so they cannot be cited. Look in blogs,
    the trade press and Hacker News. If a section has no source, write "No data:" and the reason.

schedule: {cron: "0 7 * * MON", timezone: UTC, active: false}

# With no chats here, the report or the escalation is saved under out/ and printed.
# deliver: [{telegram: "-1001234567890"}]
# escalate: [{telegram: "${OWNER_CHAT}"}]
