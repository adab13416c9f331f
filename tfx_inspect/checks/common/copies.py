"""The fingerprints of records, and what the checks for copies have in common."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.accumulators.fingerprints import payload_hashes
from tfx_inspect.accumulators.hashes import EVERYTHING, Identity
from tfx_inspect.accumulators.repeats import Listing
from tfx_inspect.checks.base import Scope
from tfx_inspect.checks.common.identities import Identities, choose_identities
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.needs import FirstLook, Start
from tfx_inspect.measures.repeats import Fingerprints
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import Batch

# Copies or conflicts in a smaller share of the records move no metric, and are only a note.
HARMLESS_SHARE = 0.001
# With this share of a split in training its metrics mean nothing, and no warning matters more.
RUINED_SHARE = 0.5
# A text or an image that recurs in this share of the distinct records is a template, or is meant
# to have several records.
REPETITIVE_SHARE = 0.3

TOO_FEW = "So few will not move a metric."
BY_CHANCE = "Records with such common values are bound to coincide. No action is needed."


class Copies(Fingerprints):
    """The fingerprints of a split's records, by each identity."""

    sees_any_payload = True

    def __init__(self, identities: Identities, exact: bool) -> None:
        whole = [EVERYTHING, *filter(None, [identities.records])]
        listings = dict.fromkeys(identities.features, Listing(shared=exact))
        super().__init__(listings | dict.fromkeys(whole, Listing(exact, exact)))
        self.identities = identities

    @classmethod
    def planned(cls, look: FirstLook) -> Start:
        return partial(cls, look.shared(choose_identities), look.config.exact)

    def hashes(self, batch: Batch) -> Iterator[tuple[Identity, np.ndarray, np.ndarray]]:
        if batch.opaque:
            yield EVERYTHING, payload_hashes(batch), batch.ids
            return
        for identity in self.listings:
            rows, hashes = self.identities.hashes(batch).for_identity(identity)
            yield identity, hashes, batch.ids if len(rows) == len(batch) else batch.ids[rows]


def going_by(identity: Identity) -> str:
    """The words that follow "are copies", where not all features were compared."""
    names = quoted_list(identity.names, 4)
    return f", {'but for' if identity.inverted else 'going by'} {names}" if names else ""


def with_all_content(scan: Scan) -> Scope:
    """Names the images and texts that were not compared one by one."""
    config = scan.config
    passed = [
        n for n, k in config.roles.items() if k.identity_bytes and not config.options.identity
    ]
    passed += [name for name, layout in config.options.images.items() if layout is None]
    passed = [name for name in passed if name not in config.content]
    reason = f"Copies were not looked for in {quoted_list(passed, 3)} alone."
    return Scope(True, reason, notable=True) if passed else Scope()
