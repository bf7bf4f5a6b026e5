"""What a check reports."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "FAULT"]


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str


def judge(subject: str, good: bool, measured: str, remedy: str, level: Level = "FAULT") -> Finding:
    """What was measured is said either way, and the remedy only if it is needed."""
    if good:
        return Finding("ok", subject, f"{measured}.")
    return Finding(level, subject, f"{measured}. {remedy}")


def report(findings: Iterable[Finding]) -> int:
    """Prints each as it comes. Gives the exit status."""
    levels = []
    for level, subject, text in findings:
        levels.append(level)
        shown = "".join(letter if letter.isprintable() else "?" for letter in text)
        print(f"{level:<8} {subject:<11} {shown}", flush=True)
    print(f"Faults: {levels.count('FAULT')}. Warnings: {levels.count('warning')}.")
    return int("FAULT" in levels)
