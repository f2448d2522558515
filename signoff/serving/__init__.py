"""The long-lived process: Prefect's server, its runner, and deployments kept as the files say."""

from signoff.core import telemetry

telemetry.switch_off()
