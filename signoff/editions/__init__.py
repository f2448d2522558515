"""A graded draft as its readers get it: chat text, mail, pictures, PDF and CSV."""
