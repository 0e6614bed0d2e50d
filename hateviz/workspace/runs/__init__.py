"""Training, retraining and adapting runs, and what each learned from."""
