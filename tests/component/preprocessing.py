"""Preprocessing functions for real runs of Transform: sound ones, and common mistakes."""

import tensorflow as tf
import tensorflow_transform as tft


def dense(column, filler=0):
    shape = [column.dense_shape[0], 1]
    return tf.sparse.to_dense(tf.SparseTensor(column.indices, column.values, shape), filler)


def words(inputs):
    return tf.strings.split(tf.strings.lower(inputs["note"][:, 0]))


def mistakes(inputs):
    """No name tells where an output came from."""
    late = tf.cast(inputs["late"], tf.float32)
    return {
        "a": tft.scale_to_z_score(dense(inputs["weight"])),
        "b": tft.scale_to_0_1(inputs["ratio"]),
        "c": inputs["ratio"] / tft.max(inputs["ratio"]),
        "d": tft.compute_and_apply_vocabulary(inputs["depot"], top_k=5, num_oov_buckets=2),
        "e": tft.compute_and_apply_vocabulary(words(inputs), top_k=6),
        "f": tft.bucketize(inputs["stops"], 10),
        "g": tf.cast(inputs["km"] / 1000, tf.int64),
        "h": inputs["floor"],
        "i": inputs["km"] * late,
        "j": inputs["km"] - tf.reduce_mean(inputs["km"]),
        "k": tf.math.log(tf.cast(inputs["stops"], tf.float32)),
        "l": tft.bucketize(inputs["ratio"], 4),
        "m": tf.one_hot(inputs["stops"][:, 0], 7),
        "n": tft.scale_to_z_score(dense(inputs["age"])),
        "late": tft.scale_to_z_score(late),
        "mode": inputs["mode"],
    }


@tf.function
def _squared(km, stops):
    return km * km, stops + 1


def sound(inputs):
    square, stops = _squared(inputs["km"], inputs["stops"])
    ratio = tf.where(tf.math.is_nan(inputs["ratio"]), 0.5, inputs["ratio"])
    with tf.init_scope():
        ids = tf.constant([2, 0, 1], tf.int64)
        modes = tf.lookup.KeyValueTensorInitializer(["van", "bike", "foot"], ids)
        table = tf.lookup.StaticHashTable(modes, -1)
    return {
        "weight": dense(tft.scale_to_z_score(inputs["weight"])),
        "ratio_01": tft.scale_to_0_1(ratio, name="mine"),
        "depot_id": tft.compute_and_apply_vocabulary(
            inputs["depot"],
            num_oov_buckets=1,
            vocab_filename="depots",
            store_frequency=True,
            file_format="tfrecord_gzip",
        ),
        "tokens": tft.compute_and_apply_vocabulary(words(inputs).to_sparse(), vocab_filename="w"),
        "mode_id": table.lookup(inputs["mode"]),
        "km_bucket": tft.bucketize(inputs["km"], 4),
        "km_by_mode": tft.scale_to_z_score_per_key(inputs["km"][:, 0], inputs["mode"][:, 0]),
        "is_far": tf.cast(inputs["km"] > 80, tf.int64),
        "padded": (tft.compute_and_apply_vocabulary(words(inputs)) + 1).to_tensor(
            0, shape=[None, 20]
        ),
        "bias": tf.ones_like(inputs["km"]),
        "w": tf.where(inputs["late"] == 1, 1.6, 1.0),
        "square": square,
        "stops": stops + tf.zeros_like(inputs["late"]),
        "y": tf.cast(inputs["late"], tf.float32),
    }


def small(inputs):
    return {
        "a": tft.scale_to_z_score(dense(inputs["weight"])),
        "d": tft.compute_and_apply_vocabulary(tf.strings.upper(inputs["depot"]), top_k=5),
        "h": inputs["floor"],
    }
