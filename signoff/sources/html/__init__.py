"""HTML into a Document: the styles, then the lines, then what each part of the page is."""
