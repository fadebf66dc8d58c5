"""The cross-encoder: fetched in the background, loaded on first use, unloaded when idle."""

import logging
import math
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from memwell.errors import MemwellError
from memwell_daemon.core.settings import Models
from memwell_daemon.models import catalog, loader, vocabulary
from memwell_daemon.models.catalog import Manifest
from memwell_daemon.models.loader import Loader, ModelState
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.runtime.footprint import release_memory
from memwell_daemon.runtime.worker import Worker

log = logging.getLogger(__name__)


class Reranker(Worker):
    job = "Unloading the reranker"

    def __init__(self, settings: Models, pool: ModelPool) -> None:
        super().__init__()
        self._settings = settings
        self._pool = pool
        self._model: Loader[Any] | None = None
        self._lock = threading.Lock()
        self._last_used = 0.0
        self.name = settings.reranker
        self.files: Loader[Manifest] = self._files_of(self.name)

    @property
    def state(self) -> ModelState:
        """Gives the model's state. Ready means that its files are here; it may be unloaded."""
        if self.name == catalog.OFF:
            return "off"
        return "unavailable" if self.error else self.files.state

    @property
    def error(self) -> MemwellError | None:
        loader = self._model or self.files
        return loader.error if loader.state == "unavailable" else None

    @property
    def is_loaded(self) -> bool:
        return self._model is not None and self._model.state == "ready"

    def start(self) -> None:
        super().start()
        self.use(self.name)

    def use(self, name: str) -> None:
        """Switches to the model of this name, and fetches its files in the background."""
        with self._lock:
            self.files.close()
            self.name, self.files = name, self._files_of(name)
        self._unload()
        if name != catalog.OFF:
            self.files.start()

    def close(self) -> None:
        super().close()
        self.files.close()
        self._unload()

    def acquire(self, wait_s: float) -> Any | None:
        """Starts loading the model, and returns it if it is loaded within `wait_s`."""
        deadline = time.monotonic() + wait_s
        if self.name == catalog.OFF or not self.files.settled.wait(wait_s) or not self.files.value:
            return None
        with self._lock:
            if not self.files.value:  # another model has been chosen meanwhile
                return None
            self._last_used = time.monotonic()
            if not self._model:
                opened = partial(load, self.name, self.files.value, self._settings.device)
                self._model = Loader(self.name, opened, self._note_loaded)
                self._model.start()
            loader = self._model
        loader.settled.wait(max(deadline - time.monotonic(), 0))
        return loader.value

    def score(self, model: Any, query: str, passage: str) -> float:
        """Scores a passage as a logit: above 0, it probably answers the query.

        It is NaN where the model knows too little of either to have an opinion.
        """
        asked, found = (vocabulary.read(model.model.tokenizer, text) for text in (query, passage))
        if min(asked.share, found.share) < vocabulary.ENOUGH:
            return math.nan
        with self._pool.turn("query"):
            return float(next(iter(model.rerank(asked.text, [found.text]))))

    def work(self) -> float | None:
        """Unloads the model once it has been idle for long enough."""
        if not self.is_loaded:
            return None
        if (left_s := self._last_used + self._settings.reranker_idle_s - time.monotonic()) > 0:
            return left_s
        self._unload()
        log.info("the idle reranker was unloaded")
        return None

    def _files_of(self, name: str) -> Loader[Manifest]:
        return Loader(name, partial(loader.fetch, "reranker", name, self._settings.download))

    def _note_loaded(self) -> None:
        self._last_used = time.monotonic()
        self.notify()

    def _unload(self) -> None:
        with self._lock:
            if not self._model:
                return
            self._model.close()
            self._model = None
        release_memory()


def load(name: str, manifest: Manifest, device: str) -> Any:
    return loader.on_best_device(name, manifest, device, partial(_open, manifest))


def _open(manifest: Manifest, **options: Any) -> Any:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    name = manifest.fastembed_name or f"memwell/{manifest.fingerprint}"
    with suppress(ValueError):  # it is registered already
        TextCrossEncoder.add_custom_model(name, ModelSource(hf=name), manifest.file)
    model = TextCrossEncoder(name, **options)
    list(model.rerank("ready", ["ready"]))
    return model
