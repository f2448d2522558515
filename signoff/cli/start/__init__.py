"""What `init`, `new` and `connect` do, so that nobody has to open an editor."""
