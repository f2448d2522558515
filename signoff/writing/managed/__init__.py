"""A writer that runs on Anthropic's Managed Agents, with an outcome for each of our drafts."""
