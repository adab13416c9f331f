"""What Transform does in the example pipelines."""

import tensorflow as tf
import tensorflow_transform as tft


def preprocessing_fn(inputs: dict) -> dict:
    """Scales numbers and turns strings into ids, whatever the columns are."""
    outputs = {}
    for name, column in inputs.items():
        if column.dtype == tf.string:
            column = tft.compute_and_apply_vocabulary(column, num_oov_buckets=1)
        else:
            column = tft.scale_to_z_score(column)
        if isinstance(column, tf.SparseTensor):  # Its gaps get the mean, or the commonest word.
            shape = [column.dense_shape[0], 1]
            column = tf.sparse.to_dense(tf.SparseTensor(column.indices, column.values, shape))
        outputs[name] = column
    return outputs
