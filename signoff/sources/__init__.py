"""Reading the outside world into snapshots."""
