"""`run.json` lists the files that fastlift wrote in a folder. Any other file there is the user's."""

import hashlib
import json
from pathlib import Path
from typing import Any

MANIFEST = "run.json"
FORMAT_VERSION = 1
COMMITTED = ".fastlift-committed"  # a whole new result, while its files move into place


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None unless the folder has a `run.json` that fastlift wrote."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    is_ours = isinstance(manifest, dict) and {"fastlift_version", "format_version"} <= manifest.keys()
    return manifest if is_ours else None


def listed_files(manifest: dict[str, Any] | None) -> dict[str, str]:
    """Names and digests. A name that leads out of the folder is never ours."""
    files = (manifest or {}).get("files")
    return {name: value for name, value in files.items() if Path(name).name == name} if isinstance(files, dict) else {}


def own_files(folder: Path) -> set[str]:
    manifests = [manifest for place in (folder, folder / COMMITTED) if (manifest := read_manifest(place))]
    return {name for manifest in manifests for name in (MANIFEST, *listed_files(manifest))}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
