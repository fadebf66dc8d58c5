"""What a model's name means, and where its prepared files are kept."""

import hashlib
import re
from pathlib import Path
from typing import Literal

import msgspec

from memwell.paths import model_folder
from memwell_daemon.core.records import digest

Role = Literal["embedding", "reranker"]

OFF = "off"
MANIFEST = "memwell.json"


class Preset(msgspec.Struct, frozen=True):
    repository: str
    revision: str
    description: str
    file: str | None = None


PRESETS: dict[Role, dict[str, Preset]] = {
    "embedding": {
        "default": Preset(
            "Xenova/all-MiniLM-L6-v2",
            "751bff37182d3f1213fa05d7196b954e230abad9",
            "English, 23 MB",
            "onnx/model_quantized.onnx",
        ),
        "larger": Preset(
            "sentence-transformers/all-MiniLM-L12-v2",
            "a50ef00143b4d5391434df20ae11632588ac25be",
            "English, 34 MB, at half the speed",
        ),
        "multilingual": Preset(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "50 languages, 118 MB",
        ),
    },
    "reranker": {
        "default": Preset(
            "cross-encoder/ms-marco-MiniLM-L6-v2",
            "233902d25c440f23af6f7d6e94d2946bac0bee0a",
            "English, 23 MB",
        ),
    },
}

_SEARCH_INSTRUCTION = "Represent this sentence for searching relevant passages: "
# What a family of models was trained to see before a query and before a passage.
_PREFIXES = {
    r"\be5-": ("query: ", "passage: "),
    r"bge-\w+-en|arctic-embed|mxbai-embed": (_SEARCH_INSTRUCTION, ""),
    r"nomic-embed": ("search_query: ", "search_document: "),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
}


class Manifest(msgspec.Struct, frozen=True):
    """Describes a model that is ready to load. It is written last."""

    folder: str
    file: str
    fingerprint: str
    fastembed_name: str | None  # set where fastembed knows the model
    dimensions: int
    pooling: Literal["MEAN", "CLS"]
    multilingual: bool


def is_folder(name: str) -> bool:
    return name.startswith(("/", "~"))


def cache_folder(role: Role, name: str) -> Path:
    identity = name
    if preset := PRESETS[role].get(name):
        name, identity = preset.repository, preset.revision
    elif is_folder(name):
        # Prepared again whenever the folder's files change.
        found = [(path, path.stat()) for path in _model_files(Path(name).expanduser())]
        identity += repr([(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in found])
    label = re.sub(r"[^\w.-]", "-", Path(name).name)[:60]
    return model_folder() / f"{label}-{digest(f'{role} {identity}'.encode()).hex()[:8]}"


def find(role: Role, name: str) -> Manifest | None:
    """Returns the model's manifest, if it has been prepared."""
    try:
        cached = cache_folder(role, name)
        manifest = msgspec.json.decode((cached / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, msgspec.DecodeError):
        return None
    folder = cached / manifest.folder
    is_whole = (folder / manifest.file).is_file()
    return msgspec.structs.replace(manifest, folder=str(folder)) if is_whole else None


def is_intact(role: Role, name: str) -> bool:
    """Tells whether it is prepared and unchanged. Damaged weights load, and give wrong vectors."""
    try:
        found = find(role, name)
        return bool(found and fingerprint(Path(found.folder), found.file) == found.fingerprint)
    except OSError:
        return False


def fingerprint(folder: Path, file: str) -> str:
    with (folder / file).open("rb") as model:
        hashed = hashlib.file_digest(model, "sha256")
    hashed.update((folder / "tokenizer.json").read_bytes())
    return hashed.hexdigest()[:16]


def prefixes(name: str) -> tuple[str, str]:
    matching = (pair for family, pair in _PREFIXES.items() if re.search(family, name, re.I))
    return next(matching, ("", ""))


def _model_files(folder: Path) -> list[Path]:
    return sorted(path for path in [*folder.glob("*"), *folder.glob("onnx/*")] if path.is_file())
