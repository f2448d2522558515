"""The order of steps."""

from signoff.core import telemetry

telemetry.switch_off()
