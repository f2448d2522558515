"""What `import signoff` offers. The commands `grade` and `run` are built on the same parts."""
