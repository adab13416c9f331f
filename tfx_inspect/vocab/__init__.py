"""Vocabularies of one text column.

texts and tf_datasets read the column, counting ranks its tokens, vocabulary is the result,
storage saves it, and graph tokenizes with TensorFlow ops.
"""
