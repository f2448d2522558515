"""What surrounds a run: starting, chaining, pausing, wrapping up, recovering and alerting."""
