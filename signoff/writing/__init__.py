"""Turning an assignment into drafts."""
