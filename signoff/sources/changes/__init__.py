"""What differs between two readings of a source, and which of it is news."""
