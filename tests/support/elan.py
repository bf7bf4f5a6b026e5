"""ELAN files as somebody else made them."""

from pympi.Elan import Eaf


def foreign(path, tiers, offsets_ms=()):
    """`tiers` has each one's starts and ends in milliseconds, and values. `offsets_ms` is by the
    name of each linked file."""
    eaf = Eaf()
    for name in offsets_ms:
        kind = "audio/x-wav" if name.endswith(".wav") else "video/mpeg"
        eaf.add_linked_file(f"file:///gone/{name}", f"./{name}", kind, offsets_ms[name])
    for tier, annotations in tiers.items():
        eaf.add_tier(tier)
        for annotation in annotations:
            eaf.add_annotation(tier, *annotation)
    path.parent.mkdir(exist_ok=True)
    eaf.to_file(path)
    return path
