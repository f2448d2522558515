"""Seeded runs of the real flow, with kill -9, faults from its services, and an owner who steps in.

    python -m benchmarks.faults [--runs 200] [--seed 1] [--only NUMBER --keep FOLDER]

Each run has its own workspace and SQLite ledger, and is recovered either by `signoff resume` or by
upkeep. The counts come from what the stand-ins for Anthropic and Telegram received. The seed fixes
each run's drafts and faults; where a kill at a random instant lands also depends on the machine.

In some runs the owner cancels or pauses the flow run in Prefect, or pauses the schedule, while the
run works or lies dead. Recovery then has its turn, and must send readers nothing until the owner
takes that back. Some escalations get a Retry with a note, and some finished runs Prefect's Retry.

It uses the Prefect server in PREFECT_API_URL, or starts one. To save time, every process, also one
that upkeep launches, is forked from a parent that has done the imports (`warm.py`), and the
product's waits and timeouts are shortened through its module constants (`process.py`). A run's
processes follow one another; `benchmarks.workers` measures those that race.
"""
