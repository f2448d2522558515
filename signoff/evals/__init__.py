"""Measuring a deployment over many runs."""
