"""The public names. They turn arguments into a call of one workspace operation, and do nothing else."""
