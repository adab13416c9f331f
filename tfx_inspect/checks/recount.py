"""The pass that finds the records behind faults which the summaries only hint at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tfx_inspect.checks.base import Observation, Recount
from tfx_inspect.engine.passes import Pass, run_pass
from tfx_inspect.profile.mask_hits import MaskHits
from tfx_inspect.profile.scan import Scan


def recounted(scan: Scan, recounts: Sequence[Recount]) -> dict[Recount, list[Observation]]:
    """What each recount observes. It decodes only the features that their masks look at."""
    if not recounts:
        return {}
    masks = tuple(recount.mask for recount in recounts)
    selection = replace(scan.selection, columns=(), masks=masks)
    work = Pass("Locating findings", selection, partial(MaskHits, masks), listed_faults=0)
    found = {split: each.accumulator.hits for split, each in run_pass(work, scan.runner).items()}
    observed = {}
    for at, recount in enumerate(recounts):
        cases = {split: hits[at] for split, hits in found.items() if hits[at]}
        seen = recount.observe(cases) if cases else ()
        observed[recount] = [replace(each, mask=recount.mask) for each in seen]
    return observed
