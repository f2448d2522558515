"""Pages as a real browser shows them. Playwright is imported only once one is rendered."""
