"""Models and predictions that come from elsewhere, and models that leave."""
