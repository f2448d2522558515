"""Static HTML and charts from the ledger."""
