"""Steering runs from outside them: starting, pausing, recovering and alerting."""
