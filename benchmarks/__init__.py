"""Saved pages name real hosts, so their scripts are never run."""

import os

os.environ["SIGNOFF_BROWSER"] = "none"
