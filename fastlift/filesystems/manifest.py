"""`run.json` lists the files that fastlift wrote in a folder. Any other file there is the user's."""

import hashlib
import json
from pathlib import Path
from typing import Any

MANIFEST = "run.json"
Manifest = dict[str, Any]  # the content of that file

_IDENTIFYING_KEYS = {"fastlift_version", "format_version"}


def parse_manifest(content: bytes | None) -> Manifest | None:
    """Parse the content of a `run.json`. Return None if there is none, or if fastlift did not write it."""
    try:
        manifest = json.loads(content or b"")
    except ValueError:
        return None
    if isinstance(manifest, dict) and _IDENTIFYING_KEYS.issubset(manifest):
        return manifest
    return None


def listed_files(manifest: Manifest) -> dict[str, str]:
    """Return the digest of each file that a manifest lists, by the file's name."""
    digests = manifest.get("files")
    if not isinstance(digests, dict):
        return {}
    return {name: file_digest for name, file_digest in digests.items() if _could_be_ours(name)}


def result_file_names(content: bytes | None) -> set[str]:
    """Return the names of the files that fastlift wrote, going by a `run.json` with this content. It is one of them."""
    manifest = parse_manifest(content)
    if manifest is None:
        return set()
    return {MANIFEST, *listed_files(manifest)}


def digest(content: bytes) -> str:
    """Return the checksum that a manifest keeps of a file, which shows whether the file has changed since."""
    return hashlib.sha256(content).hexdigest()


def _could_be_ours(name: str) -> bool:
    """A name that leads out of the folder is never ours, and nor is a hidden one."""
    return Path(name).name == name and not name.startswith(".")
