"""Signoff beside deepagents with RubricMiddleware, against one metering stand-in."""
