"""`run.json` lists the files that fastlift wrote in a folder. Any other file there is the user's."""

import hashlib
import json
from pathlib import Path
from typing import Any

MANIFEST = "run.json"
Manifest = dict[str, Any]


def parse_manifest(content: bytes | None) -> Manifest | None:
    """None unless fastlift wrote it."""
    try:
        manifest = json.loads(content or b"")
    except ValueError:
        return None
    is_ours = isinstance(manifest, dict) and {"fastlift_version", "format_version"} <= manifest.keys()
    return manifest if is_ours else None


def listed_files(manifest: Manifest | None) -> dict[str, str]:
    """Names and digests. A name that leads out of the folder is never ours."""
    files = (manifest or {}).get("files")
    if not isinstance(files, dict):
        return {}
    return {name: value for name, value in files.items() if Path(name).name == name and not name.startswith(".")}


def own_files(content: bytes | None) -> set[str]:
    """The names that a `run.json` with this content claims, its own among them."""
    manifest = parse_manifest(content)
    return {MANIFEST, *listed_files(manifest)} if manifest else set()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
