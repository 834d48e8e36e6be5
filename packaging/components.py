#!/usr/bin/env python3
"""Writes COMPONENTS, which lists the crates in the program, and LICENSES, which has their terms.

Usage: packaging/components.py FOLDER
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# A crate that wraps a C library keeps that library's terms in a folder below its own.
FOLDERS_DEEP = 4
TREE = "tree --locked --edges normal,no-proc-macro --prefix none --format {p}"
METADATA = "metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu"


def cargo(words: str) -> str:
    project = Path(__file__).resolve().parent.parent
    return subprocess.check_output(["cargo", *words.split()], cwd=project, text=True)


def licence_files(manifest: str) -> list[Path]:
    patterns = ("/".join("*" * depth) for depth in range(1, FOLDERS_DEEP + 1))
    found = (path for pattern in patterns for path in Path(manifest).parent.glob(pattern))
    return sorted(
        path
        for path in found
        if any(map(LICENCE_FILE.match, path.parts[-2:])) and path.suffix != ".rs" and path.is_file()
    )


def main(folder: Path) -> None:
    linked = {tuple(line.split()[:2]) for line in cargo(TREE).splitlines()[1:]}
    crates = json.loads(cargo(METADATA))["packages"]
    rows: list[str] = []
    users_of: defaultdict[str, list[str]] = defaultdict(list)
    for crate in sorted(crates, key=lambda crate: (crate["name"], crate["version"])):
        if (crate["name"], f"v{crate['version']}") not in linked:
            continue
        if not crate["license"]:
            sys.exit(f"error: {crate['name']} states no licence; see whether it may be shipped")
        rows.append(f"{crate['name']:24} {crate['version']:20} {crate['license']}\n")
        for text in {
            path.read_text(errors="replace").strip()
            for path in licence_files(crate["manifest_path"])
        }:
            users_of[text].append(crate["name"])

    heading = (
        "jobaudit holds Rust's standard library (MIT OR Apache-2.0) and the crates below.\n"
        "Some hold a C library: AWS-LC, mimalloc, SQLite (public domain) and Zstandard.\n"
        "LICENSES has the terms that each crate comes with.\n\n"
    )
    (folder / "COMPONENTS").write_text(heading + "".join(rows))
    terms = (
        f"=== {', '.join(names)} ===\n\n{text}\n\n"
        for text, names in sorted(users_of.items(), key=lambda it: it[::-1])
    )
    (folder / "LICENSES").write_text("".join(terms))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
