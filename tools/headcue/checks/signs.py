"""Telling from a response to known motion what is wrong with a field."""

from collections.abc import Mapping

from headcue.checks.findings import Finding, judge

LEAST_GAIN, MOST_GAIN = 0.5, 1.6
"""Real estimators shrink or swell a turn by a good deal. Outside this, the unit is wrong."""


def judge_response(
    field: str, motion: str, expected: float, changes: Mapping[str, float]
) -> Finding:
    """`changes` has the change in `field` and in the fields that it could be mixed up with."""
    gain = changes[field] / expected
    other = max(changes, key=lambda name: abs(changes[name]))
    if other != field and abs(changes[other] / expected) > LEAST_GAIN > abs(gain):
        remedy = f"It is {other} that moves: the axes are mixed up."
    elif field.endswith("_deg") and LEAST_GAIN < abs(gain) * 57.3 < MOST_GAIN:
        remedy = "That looks like radians. Send degrees."
    elif gain < -LEAST_GAIN / 2:
        remedy = "The sign is reversed."
    else:
        remedy = "The size is wrong: check the unit."
    measured = f"{motion} changes it by {changes[field]:+.3g}, for a true {expected:+.3g}"
    return judge(field, LEAST_GAIN <= gain <= MOST_GAIN, measured, remedy)
