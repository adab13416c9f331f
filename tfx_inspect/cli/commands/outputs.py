"""The commands that turn records into other files."""

from __future__ import annotations

from typing import Any

import click

from tfx_inspect.cli import flags
from tfx_inspect.cli.streams import FAULTS_FOUND, print_json, print_notice, print_result
from tfx_inspect.errors import quoted_list


@click.command(
    epilog=flags.examples(
        "export data.tfrecord -o data.parquet",
        "export examples/1 -o 'taxi-{split}.csv' --features fare,tips",
        "export data/ -o long-trips.tfrecord --where 'trip_miles > 20'",
        "export photos/ --images pictures/",
    )
)
@flags.paths
@flags.output(
    "FILE",
    "A .parquet, .csv, .jsonl or .tfrecord file; add .gz to compress. With {split} in the name, "
    "each split gets its own file.",
)
@click.option(
    "--images",
    "folder",
    metavar="DIR",
    callback=flags.local_path,
    help="Write each image as a PNG file, into a new or empty folder.",
)
@click.option(
    "--audio",
    "sounds",
    metavar="DIR",
    callback=flags.local_path,
    help="Write each sound as a WAV file, into a new or empty folder.",
)
@click.option(
    "--decode", is_flag=True, help="Write token ids as text, and arrays in bytes as numbers."
)
@flags.force
@flags.where
@flags.records
def export(
    output: str | None,
    folder: str | None,
    sounds: str | None,
    decode: bool,
    force: bool,
    **given: Any,
) -> int:
    """Convert to Parquet, CSV, JSON Lines, TFRecord, PNG or WAV files.

    On damaged data it writes the records that can be read, and exits with 1.
    """
    if output is None and (decode or not (folder or sounds)):
        raise click.UsageError(
            "Give -o FILE, --images DIR or --audio DIR. --decode needs the first."
        )
    from tfx_inspect.cli.request import Request
    from tfx_inspect.dataset import export as exporting
    from tfx_inspect.dataset.export_audio import export_audio
    from tfx_inspect.dataset.export_images import export_images
    from tfx_inspect.util.printing import counted, visible

    request = Request(**given)
    data = request.view()
    splits = data.source.splits
    targets = exporting.export_targets(data, output, request.inputs, force) if output else {}
    bad = []
    if folder:
        done = export_images(data, folder)
        bad += [counted(done.bad, "image")] if done.bad else []
        print_result(visible(f"Wrote {counted(done.written, 'image')} to {folder}"))
        for name, highest in done.ids.items():
            print_notice(
                f"The masks of {quoted_list([name])} keep their class ids, up to {highest}, so "
                "they look black. `tfx-inspect report` draws them in colour.",
                "note",
            )
    if sounds:
        done = export_audio(data, sounds)
        bad += [counted(done.bad, "sound")] if done.bad else []
        print_result(visible(f"Wrote {counted(done.written, 'sound')} to {sounds}"))
    if targets:
        for path, records in exporting.export(data, targets, decode).items():
            print_result(visible(f"Wrote {counted(records, 'record')} to {path}"))
        if len(targets) < len(splits):
            print_notice(
                f"The splits {quoted_list(splits)} are in one file, in that order. To keep "
                "them apart, put {split} in the file's name.",
                "warning",
            )
    if bad:
        print_notice(f"Left out {' and '.join(bad)} that would not decode.", "error")
    status = request.damage.status("Only readable records were written.")
    return FAULTS_FOUND if bad else status


@click.command(
    epilog=flags.examples(
        "vocab reviews/ text --size 20",
        "vocab reviews/ text --split train --size 5000 -o vocab.txt",
    )
)
@flags.paths
@click.argument("feature")
@click.option(
    "--size", type=click.IntRange(min=1), metavar="N", help="Keep the N commonest tokens."
)
@click.option(
    "--min-count",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Leave out tokens that occur fewer times.",
)
@click.option("--keep-case", is_flag=True, help="Do not lowercase the text.")
@flags.output("FILE", "Save the tokens, for Keras TextVectorization or tf.lookup.")
@flags.force
@flags.where
@flags.as_json
@flags.files
def vocab(
    feature: str,
    size: int | None,
    min_count: int,
    keep_case: bool,
    output: str | None,
    force: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Count the tokens of one text feature.

    Of several splits, only the training split is counted, unless --split chooses.
    """
    from tfx_inspect.cli.request import Request
    from tfx_inspect.cli.views.listings import tokens_view
    from tfx_inspect.cli.views.terminal import show
    from tfx_inspect.dataset.dataset import Dataset
    from tfx_inspect.sources.outputs import check_apart
    from tfx_inspect.storage.output import check_output, check_outside_splits
    from tfx_inspect.util.printing import counted, visible
    from tfx_inspect.vocab.counting import vocabulary

    request = Request(**given)
    request.check_shown(feature)
    data = Dataset(request.view())
    if output:
        check_output(output, request.inputs, force)
        check_output(f"{output}.info.json", request.inputs, force)
        check_outside_splits(output)
        check_apart(request.source, [output])
    source = [data[split] for split in data.splits] if request.splits else data
    found = vocabulary(source, feature, size, min_count, lowercase=not keep_case)
    if len(found.splits) < len(data.splits):
        print_notice(f"Counted only {quoted_list(found.splits)}. Use --split to choose.", "note")
    if output:
        found.save(output)
    if as_json:
        print_json({"tokens": list(found.counts.items())})
    elif output:
        print_result(visible(f"Wrote {counted(len(found.tokens), 'token')} to {output}"))
    else:
        show(tokens_view(found.counts, shorten=size is None))
    return request.damage.status("Only readable records are counted.")
