"""An eval's settings when none are given, shared by the command and the flow."""

TRIALS = 5
MAX_TRIALS = 200
CONCURRENCY = 5
MAX_CONCURRENCY = 25
THRESHOLD = 0.9
# Each call in flight reserves its worst case, so this leaves room for 25 of them at once.
MAX_USD = 10.0
