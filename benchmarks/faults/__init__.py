"""Seeded runs of the real flow, with kill -9 and faults from the model and from Telegram.

    python -m benchmarks.faults [--runs 200] [--seed 1] [--only NUMBER --keep FOLDER]

Each run has its own workspace and SQLite ledger, and is recovered either by `signoff resume` or by
upkeep. The counts come from what the stand-ins for Anthropic and Telegram received. The seed fixes
each run's drafts and faults; where a kill at a random instant lands also depends on the machine.

It uses the Prefect server in PREFECT_API_URL, or starts one. To save time, every process, also one
that upkeep launches, is forked from a parent that has done the imports (`warm.py`), and the
product's waits and timeouts are shortened through its module constants (`process.py`). A run's
processes follow one another; `benchmarks.workers` measures those that race.
"""
