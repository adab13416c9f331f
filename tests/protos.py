"""The content of TensorFlow's own protos, in the form that `fuzz.decoders.decoded` gives."""

_KINDS = {None: None, "bytes_list": "bytes", "float_list": "float", "int64_list": "int"}


def values_of(feature):
    name = feature.WhichOneof("kind")
    return name and getattr(feature, name).value[:]


def as_tensorflow_has_it(message):
    def add(by_kind, feature):
        kind = _KINDS[feature.WhichOneof("kind")]
        by_kind.setdefault(kind, []).append(repr(values_of(feature) or []))

    record = {}
    for name, feature in message.context.feature.items():
        add(record.setdefault((name, False), {}), feature)
    for name, steps in message.feature_lists.feature_list.items():
        record[name, True] = {"steps": len(steps.feature)}
        for feature in steps.feature:
            add(record[name, True], feature)
    return record
