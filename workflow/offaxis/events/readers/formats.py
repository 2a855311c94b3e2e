"""What a file's first bytes say about its compression, and about formats that we do not read."""

import re
from pathlib import Path

from offaxis.errors import InputError

# By fsspec's names.
COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"PK\3\4": "zip",
}
AS_TABLE = "Save its events as Parquet or CSV"
UNPACK = "Unpack it, and name the files or their folder"
# The name of each format, the bytes that it starts with, and the way out.
NOT_READ = (
    ("an HDF5 file", rb"\x89HDF", AS_TABLE),
    ("a NumPy array", rb"\x93NUMPY", AS_TABLE),
    ("a Python pickle", rb"\x80[\x02-\x05]", AS_TABLE),
    ("a Feather or Arrow file", rb"ARROW1|FEA1", AS_TABLE),
    ("an SQLite database", rb"SQLite format", AS_TABLE),
    ("an Excel workbook", rb"\xd0\xcf\x11\xe0", "Save the sheet as CSV"),
    ("a MATLAB file", rb"MATLAB \d", AS_TABLE),
    ("an R data file", rb"RD[AX][23]\n|X\n\0{3}[\x02\x03]", AS_TABLE),
    ("a FITS file", rb"SIMPLE  =", AS_TABLE),
    ("a JSON file", rb"\s*(\[\s*)*\{\s*\"", AS_TABLE),
    ("a STDHEP file", rb"\0{3}\x01.{4}\0{3}\x04[12]\.0\d", "Convert it to HepMC"),
    ("an LCIO file", rb".{4}\xab\xad\xca\xfe", "Convert it to EDM4hep"),
    ("a HIPO file", rb"HIPO|OPIH", "Convert it to ROOT"),
    ("a HepMC file in protobuf", rb"hmpb", "Convert it to HepMC's text form"),
    ("a YODA file of histograms", rb"(# )?BEGIN YODA", "Give the events"),
    ("an OSCAR file", rb"#!OSCAR|OSC199", "Convert it to HepMC"),
    ("a tar archive", rb".{257}ustar", UNPACK),
    ("a 7-Zip archive", rb"7z\xbc\xaf", UNPACK),
    ("a RAR archive", rb"Rar!\x1a", UNPACK),
    ("an LZ4 archive", rb"\x04\x22\x4d\x18", UNPACK),
    ("a PDF document", rb"%PDF", "Check the path"),
    ("a web page", rb"(?i:\s*<(!doctype )?html)", "Download the file itself"),
    ("a Git LFS pointer", rb"version https://git-lfs", "Run `git lfs pull`"),
)
# Formats that are zip archives, by the end of a member's name.
ZIPPED = {
    "workbook.xml": ("an Excel workbook", "Save the sheet as CSV"),
    "content.xml": ("an OpenDocument file", "Save the sheet as CSV"),
    ".npy": ("a NumPy archive", AS_TABLE),
}


def compression_of(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(8)
    return next((name for magic, name in COMPRESSIONS.items() if start.startswith(magic)), None)


def only_member(path: Path) -> str:
    """The one file in a zip archive, apart from what macOS adds."""
    import zipfile

    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|__MACOSX|\.DS_", name)]
    for ending, (name, remedy) in ZIPPED.items():
        if any(member.endswith(ending) for member in names):
            raise _refusal(path, name, remedy)
    if len(names) != 1:
        raise _refusal(path, f"a zip archive of {len(names)} files", UNPACK)
    return names[0]


def refuse_by_name(path: Path, head: bytes) -> None:
    for name, start, remedy in NOT_READ:
        if re.match(start, head, re.DOTALL):
            raise _refusal(path, name, remedy)


def _refusal(path: Path, name: str, remedy: str) -> InputError:
    return InputError(f"{path}: this is {name}, which offaxis does not read. {remedy}.")
