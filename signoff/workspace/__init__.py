"""A user's folder, read into deployments and rubrics."""
