"""Giving each sentence, heading and table cell a standing."""
