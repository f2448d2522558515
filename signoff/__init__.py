"""Scheduled AI reports that are sent only once they have passed their rubric."""
