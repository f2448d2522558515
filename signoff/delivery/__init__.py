"""Getting reports and escalations to people."""
