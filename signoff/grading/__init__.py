"""Turning a draft, a rubric and evidence into a verdict."""
