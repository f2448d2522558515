"""Tools with which the writer works: built in, and the user's own."""
