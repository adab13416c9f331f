"""Images and tensors: how a feature stores them, and how to read them back."""
