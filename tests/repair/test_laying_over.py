"""A campaign that starts from a version keeps what that version had learned."""

from types import SimpleNamespace

from msgspec.structs import replace

from mayday.interventions.lookups import Lookup
from mayday.interventions.version import Version
from mayday.repair.search import laid_over


def test_the_flags_of_a_whole_write_outlive_a_probe_that_cut_none():
    probed = Lookup(read="payments", by="of", subject="bill", rows="rows")
    base = Version(lookups={"pay": replace(probed, settled={"complete": True})})

    def settled(lookup):
        known = SimpleNamespace(traits={}, lookups={"pay": lookup})
        return laid_over(base, [], known).lookups["pay"].settled

    assert settled(probed) == {"complete": True}
    assert settled(replace(probed, read="receipts")) == {}
