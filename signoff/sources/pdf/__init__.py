"""PDFs, read by where their letters stand."""
