"""Tensors, vectors and embeddings that are not pictures."""
