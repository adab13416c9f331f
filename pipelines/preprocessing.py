"""What Transform does in the example pipelines."""

import tensorflow as tf
import tensorflow_transform as tft


def preprocessing_fn(inputs: dict) -> dict:
    """Scales numbers and turns strings into ids, whatever the columns are."""
    outputs = {}
    for name, column in inputs.items():
        if isinstance(column, tf.SparseTensor):  # It has empty cells.
            shape = [column.dense_shape[0], 1]
            column = tf.sparse.to_dense(tf.SparseTensor(column.indices, column.values, shape))
        if column.dtype == tf.string:
            outputs[name] = tft.compute_and_apply_vocabulary(column)
        else:
            outputs[name] = tft.scale_to_z_score(column)
    return outputs
