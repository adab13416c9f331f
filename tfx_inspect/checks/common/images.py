"""Cases from the faults that the profiles of images and boxes have logged."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tfx_inspect.checks.base import Case, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.image.box_faults import BoxProfile
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.profile import ImageProfile
from tfx_inspect.roles.image.row_masks import with_box_fault, with_fault

# One feature's profile in each split.
Profiles = dict[str, Any]


def profiles_by_name(scan: Scan, of: type[Any] = ImageProfile) -> dict[str, Profiles]:
    found: dict[str, Profiles] = {}
    for split, name, profile in scan.accumulators(of):
        found.setdefault(name, {})[split] = profile
    return found


def photos(scan: Scan) -> dict[str, Profiles]:
    """The profiles of each image feature that is no mask."""
    found = profiles_by_name(scan).items()
    return {
        name: own for name, own in found if not any(p.annotations.is_mask for p in own.values())
    }


def fault_case(problem: Problem, name: str, profiles: Profiles, fault: ImageFault) -> Case:
    """The records with a fault, if any. The figure `first` describes the first of them."""
    logged = {s: p.faults.cases[fault] for s, p in profiles.items() if fault in p.faults.cases}
    one = next(iter(profiles.values()))
    if isinstance(one, BoxProfile):
        name, mask = one.boxes.features[0], with_box_fault(one.boxes, fault)
    else:
        mask = with_fault(one.reader, fault)
    first = next((each.first for each in logged.values()), "")
    hits = {split: each.hits for split, each in logged.items()}
    return Case(problem, name, hits, mask, {"first": first})


def as_value(scan: Scan, case: Case) -> Case:
    """The case with `first` as a value, since it quotes pixels, boxes or a declared size."""
    quotes = (
        scan.config.roles[case.feature].shown_features if case.feature in scan.config.roles else ()
    )
    return replace(case, figures={}, values=case.figures, quotes=quotes)


def fault_cases(scan: Scan, problems: Mapping[ImageFault, Problem]) -> Iterator[tuple[Case, Any]]:
    """A case for each fault of each feature of images or boxes, with one of its profiles."""
    for name, profiles in (profiles_by_name(scan) | profiles_by_name(scan, BoxProfile)).items():
        for fault, problem in problems.items():
            yield fault_case(problem, name, profiles, fault), next(iter(profiles.values()))


def with_images(scan: Scan) -> Scope:
    if any(scan.accumulators(ImageProfile)):
        return Scope()
    return combined_scope(with_features(scan), skipped("There are no images."))
