"""Prefect tasks. Each loads, calls the library and records."""
