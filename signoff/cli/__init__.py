"""The ways in. Parse, call, reply."""
