"""Tables: reading them as people save them, and their profile."""
