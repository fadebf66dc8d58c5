"""Downloads a model, converts it if it has no ONNX file, and writes its manifest.

This runs as a child process, so that the memory that it takes comes back.
"""

import fcntl
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import msgspec
from fastembed import TextEmbedding
from fastembed.rerank.cross_encoder import TextCrossEncoder
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from memwell.errors import MemwellError
from memwell_daemon.core.files import write_atomically
from memwell_daemon.models import catalog
from memwell_daemon.models.catalog import Manifest, Preset, Role
from memwell_daemon.runtime import child

ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
CHECKPOINT = "model.safetensors"
CONVERTED = "converted.onnx"
SMALL_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "1_Pooling/config.json",
)
ENGLISH_VOCABULARY = 60_000  # a model for many languages needs a far larger one
HUB_TIMEOUT_S = 20


def prepare(role: Role, name: str, may_download: bool) -> None:
    target = catalog.cache_folder(role, name)
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with target.with_name(f"{target.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # other homes share the cache
        if catalog.is_intact(role, name):
            return
        is_damaged = catalog.find(role, name) is not None
        if is_damaged and (may_download or catalog.is_folder(name)):
            shutil.rmtree(target)
        target.mkdir(mode=0o700, exist_ok=True)
        if catalog.is_folder(name):
            source, known = Path(name).expanduser(), None
            present = [file for file in (*ONNX_FILES, CHECKPOINT) if (source / file).is_file()]
            file = _choose(name, present)
        elif may_download:
            source, (file, known) = target, _download(role, name, target)
        else:
            state = "damaged" if is_damaged else "not on this machine"
            message = f"The model {name} is {state}, and `models.download` is off."
            raise MemwellError("model_unavailable", message, f"Run {_pull_command(role)}.")
        if file == CHECKPOINT and not known:
            source, file = target, _convert(source, target)
        manifest = _describe(source, file, known)
        manifest = msgspec.structs.replace(
            manifest, folder="." if source == target else str(source)
        )
        write_atomically(target / catalog.MANIFEST, msgspec.json.encode(manifest))


def _download(role: Role, name: str, target: Path) -> tuple[str, str | None]:
    """Returns the model's file, and its name in fastembed if it came from fastembed's list."""
    family = TextEmbedding if role == "embedding" else TextCrossEncoder
    listed = {model["model"].lower(): model for model in family.list_supported_models()}
    if (model := listed.get(name.lower())) and name not in catalog.PRESETS[role]:
        mirror = Preset(model["sources"]["hf"], "main", "", model["model_file"])
        try:
            return _download_files(mirror, model["additional_files"], target), model["model"]
        except huggingface_hub.errors.HfHubHTTPError:
            pass  # the model's own repository may still answer
    preset = catalog.PRESETS[role].get(name) or Preset(name, "main", "")
    return _download_files(preset, [], target), None


def _download_files(preset: Preset, extra: Sequence[str], target: Path) -> str:
    info = huggingface_hub.model_info(
        preset.repository, revision=preset.revision, timeout=HUB_TIMEOUT_S, token=False
    )
    offered = [sibling.rfilename for sibling in info.siblings or []]
    file = preset.file or _choose(preset.repository, offered)

    leading: dict[str, tqdm] = {}  # the bar that reports each file

    class Reporting(tqdm):
        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            # A download through Xet has a second bar, of the bytes on the wire.
            if self.total and self.total > 1 << 22 and leading.setdefault(wanted, self) is self:
                _report(min(self.n / self.total, 1) * 0.9, f"downloading {self.total >> 20} MB")

    for wanted in [*(f for f in (*SMALL_FILES, f"{file}_data") if f in offered), *extra, file]:
        huggingface_hub.hf_hub_download(
            preset.repository,
            wanted,
            revision=preset.revision,
            local_dir=target,
            etag_timeout=HUB_TIMEOUT_S,
            tqdm_class=Reporting,
            token=False,
        )
    shutil.rmtree(target / ".cache", ignore_errors=True)
    return file


def _choose(name: str, offered: Sequence[str]) -> str:
    for file in (*ONNX_FILES, CHECKPOINT):
        if file in offered:
            return file
    message = f"{name} has neither model.onnx nor {CHECKPOINT}."
    raise MemwellError("model_unavailable", message, "Name another model or folder.")


def _convert(source: Path, target: Path) -> str:
    from memwell_daemon.models.conversion import convert

    _report(0.9, "converting")
    convert(source, target / CONVERTED)
    (target / CHECKPOINT).unlink(missing_ok=True)
    for file in SMALL_FILES:
        if source != target and (source / file).is_file():
            write_atomically(target / file, (source / file).read_bytes())
    return CONVERTED


def _describe(folder: Path, file: str, fastembed_name: str | None) -> Manifest:
    config, pooling = _json(folder / "config.json"), _json(folder / "1_Pooling/config.json")
    return Manifest(
        folder=str(folder),
        file=file,
        fingerprint=catalog.fingerprint(folder, file),
        fastembed_name=fastembed_name,
        dimensions=config.get("hidden_size", 0),
        pooling="CLS" if pooling.get("pooling_mode_cls_token") else "MEAN",
        multilingual=config.get("vocab_size", 0) > ENGLISH_VOCABULARY,
    )


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _pull_command(role: Role) -> str:
    return f"`memctl models pull{' --reranker' if role == 'reranker' else ''}`"


def _report(share: float, message: str) -> None:
    child.emit((share, message))


def main(role: Role, name: str, may_download: bool) -> None:
    try:
        prepare(role, name, may_download)
    except MemwellError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        hint = f"Check the name and the network, then run {_pull_command(role)}."
        message = f"The model {name} could not be fetched ({reason})."
        raise MemwellError("model_unavailable", message, hint) from error


if __name__ == "__main__":
    child.serve(main)
