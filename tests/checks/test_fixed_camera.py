"""The frames of a fixed camera are no near-copies, though a copy of one is."""

import numpy as np
import pytest

from tests.checks.blaming import blamed, findings, saved
from tests.pictures import encoded, photo


def frames(count, side=3, scene=0):
    """One scene with sensor noise, and a small dark thing that moves."""
    rng, background = np.random.default_rng(scene), photo(64, 96, seed=scene)
    for number in range(count):
        pixels = background + rng.normal(0, 2, background.shape)
        y, x = 5 + 7 * (number % 8), 4 + 11 * (number // 8)
        pixels[y : y + side, x : x + side] = 0
        yield pixels.clip(0, 255).astype(np.uint8)


def splits(folder, train, held_out):
    return saved(folder, *([{"image": file} for file in files] for files in (train, held_out)))


@pytest.mark.parametrize("side", [0, 3])
def test_frames_are_no_copies(tmp_path, side):
    files = [encoded(each) for each in frames(40, side)]
    assert findings(splits(tmp_path, files[::2], files[1::2])) == []


def test_nor_are_two_frames_of_each_scene(tmp_path):
    pairs = [[encoded(each) for each in frames(2, scene=scene)] for scene in range(10)]
    assert findings(splits(tmp_path, *zip(*pairs, strict=True))) == []


def test_a_frame_that_was_saved_again_is_a_copy_of_that_frame_alone(tmp_path):
    pixels = list(frames(40))
    files = [encoded(each) for each in pixels]
    train = [encoded(pixels[9], quality=50), *files[:30]]
    folder = splits(tmp_path, train, [*files[30:], encoded(pixels[4], "PNG")])
    assert blamed(folder, "near-duplicates") == {"train": [10]}
    assert blamed(folder, "near-overlap") == {"eval": [10]}


def test_a_copy_that_was_brought_to_the_same_size_and_encoding(tmp_path):
    photos = [photo(64, 96, seed=seed) for seed in range(20)]
    [grainy] = frames(1, side=0, scene=3)
    folder = splits(tmp_path, map(encoded, photos[:15]), map(encoded, [*photos[15:], grainy]))
    assert blamed(folder, "near-overlap") == {"eval": [5]}
