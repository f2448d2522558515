"""Values and pure rules. Nothing here talks to the outside world."""
