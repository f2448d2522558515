"""Loopback stand-ins for Anthropic, Telegram and a web site.

They speak HTTP to the real SDKs and refuse what the real services refuse.
"""
