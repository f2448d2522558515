"""What code can see of a sentence: its figures, dates and names, each held to the sources."""
