"""The cross-encoder: fetched in the background, loaded on first use, unloaded when idle."""

import logging
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from memwell.errors import MemwellError
from memwell_daemon.core.settings import Models
from memwell_daemon.models import catalog, loading
from memwell_daemon.models.catalog import Manifest
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.models.slot import ModelState, Slot
from memwell_daemon.runtime.footprint import release_memory

log = logging.getLogger(__name__)


class Reranker:
    def __init__(self, settings: Models, pool: ModelPool) -> None:
        self.name = settings.reranker
        self._settings = settings
        self._pool = pool
        fetch = partial(loading.fetch, "reranker", self.name, settings.download)
        self.files: Slot[Manifest] = Slot(self.name, fetch)
        self._model: Slot[Any] | None = None
        self._lock = threading.Lock()
        self._last_used = 0.0

    @property
    def state(self) -> ModelState:
        """Ready means that the files are here; the model may be unloaded."""
        if self.name == catalog.OFF:
            return "off"
        return "unavailable" if self.error else self.files.state

    @property
    def error(self) -> MemwellError | None:
        slot = self._model or self.files
        return slot.error if slot.state == "unavailable" else None

    @property
    def is_loaded(self) -> bool:
        return self._model is not None and self._model.state == "ready"

    def start(self) -> None:
        if self.name != catalog.OFF:
            self.files.start()

    def close(self) -> None:
        self.files.close()
        self._unload()

    def acquire(self, wait_s: float) -> Any | None:
        """The model, if it is loaded within `wait_s`. Either way, this starts loading it."""
        deadline = time.monotonic() + wait_s
        if self.name == catalog.OFF or not self.files.settled.wait(wait_s) or not self.files.value:
            return None
        with self._lock:
            self._last_used = time.monotonic()
            if not self._model:
                device = self._settings.device
                self._model = Slot(self.name, partial(load, self.name, self.files.value, device))
                self._model.start()
            slot = self._model
        slot.settled.wait(max(deadline - time.monotonic(), 0))
        return slot.value

    def score(self, model: Any, query: str, passage: str) -> float:
        """A logit: above 0, the passage probably answers the query."""
        with self._pool.turn("query"):
            return float(next(iter(model.rerank(query, [passage]))))

    def unload_if_idle(self) -> None:
        if self.is_loaded and time.monotonic() - self._last_used > self._settings.reranker_idle_s:
            self._unload()
            log.info("the idle reranker was unloaded")

    def _unload(self) -> None:
        with self._lock:
            if self._model:
                self._model.close()
            self._model = None
        release_memory()


def load(name: str, manifest: Manifest, device: str) -> Any:
    return loading.on_best_device(name, manifest, device, partial(_open, manifest))


def _open(manifest: Manifest, **options: Any) -> Any:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    name = manifest.fastembed_name or f"memwell/{manifest.fingerprint}"
    with suppress(ValueError):  # it is registered already
        TextCrossEncoder.add_custom_model(name, ModelSource(hf=name), manifest.file)
    model = TextCrossEncoder(name, **options)
    list(model.rerank("ready", ["ready"]))
    return model
