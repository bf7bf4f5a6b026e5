"""Naming the files that people give by mistake where a table or a video is wanted."""

from pathlib import Path

from headcue.errors import UserError

_SPREADSHEET = "a spreadsheet workbook, which headcue cannot read. Save its sheet as CSV UTF-8"
_BY_SUFFIX = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls"), f"an Excel file, {_SPREADSHEET}"),
    **dict.fromkeys((".ods", ".numbers"), _SPREADSHEET),
    ".eaf": "an ELAN file, which holds labels and no poses. Give the video or the pose table, "
    "and give ELAN files to `headcue score` as its second argument",
    ".textgrid": "a Praat TextGrid, which headcue cannot read. Import it into ELAN, for labels",
    ".npz": "a NumPy archive, such as a model. Give a video or a CSV table",
}
_BY_FIRST_BYTES = {
    b"PK\x03\x04": "a zip archive, such as an Excel workbook. Unpack it, or save it as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "an Office file, such as an Excel workbook. Save it as CSV UTF-8",
    b"\x1f\x8b": "compressed with gzip. Unpack it",
    b"%PDF": "a PDF document. Give a video or a CSV table",
    b"<?xml": "an XML document, such as an ELAN file. Give a video or a CSV table",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
}


def refuse_other_formats(path: Path) -> None:
    """Raise if this is a well-known kind of file that is neither a CSV table nor a video."""
    start = _first_bytes(path)
    by_content = (what for magic, what in _BY_FIRST_BYTES.items() if start.startswith(magic))
    if start and (what := _BY_SUFFIX.get(path.suffix.lower()) or next(by_content, None)):
        raise UserError(f"{path} is {what}.")


def is_text(path: Path) -> bool:
    """Whether the file begins with text. Every video container has control bytes there."""
    start = _first_bytes(path)
    return bool(start) and all(byte >= 0x20 or byte in b"\t\r\n" for byte in start)


def _first_bytes(path: Path) -> bytes:
    """Empty if it cannot be read, which its reader will report. A pipe is left unread."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(256)
    except OSError:
        return b""
