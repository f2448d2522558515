"""Prefect tasks. Each loads, calls the library and records."""

from signoff.core import telemetry

telemetry.switch_off()
