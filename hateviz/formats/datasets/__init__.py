"""Tables as rows with ids, splits and labels, and back."""
