"""Keeps the generation that serves searches, and builds its successor beside it."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from memwell.errors import MemwellError
from memwell_daemon.core.settings import Models
from memwell_daemon.index import vectors
from memwell_daemon.index.space import Model, Space
from memwell_daemon.index.vectors import Generation
from memwell_daemon.models import catalog
from memwell_daemon.models.embedder import Embedder
from memwell_daemon.models.loader import Loader, ModelState, fetch
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.runtime.footprint import release_memory
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store.database import Database, Db

log = logging.getLogger(__name__)


class Generations(Worker):
    job = "Keeping the vector index"

    def __init__(self, database: Database, settings: Models, pool: ModelPool) -> None:
        super().__init__()
        self.models: list[Model] = []  # the serving one first, the wanted one last
        self.on_ready: Callable[[], None] = lambda: None
        self._database = database
        self._settings = settings
        self._pool = pool
        self._lock = threading.RLock()
        self._changed = threading.Condition()
        self._swept: int | None = 0

    @property
    def spaces(self) -> list[Space]:
        return [model.space for model in self.models if model.space]

    @property
    def serving(self) -> Space | None:
        return next(iter(self.spaces), None)

    @property
    def wanted(self) -> Model | None:
        return next(reversed(self.models), None)

    @property
    def state(self) -> ModelState:
        if not (wanted := self.wanted):
            return "off"
        if wanted.space:
            return "ready"
        return "unavailable" if wanted.loader.state == "unavailable" else "loading"

    @property
    def error(self) -> MemwellError | None:
        wanted = self.wanted
        return wanted.loader.error if wanted and self.state == "unavailable" else None

    @property
    def is_settled(self) -> bool:
        return len(self.models) <= 1

    def start(self) -> None:
        self.use(self._settings.embedding)
        super().start()

    def close(self) -> None:
        super().close()
        for model in self.models:
            model.loader.close()

    def use(self, name: str, *, afresh: bool = False) -> None:
        """Makes `name` the wanted model. `afresh` embeds everything again even if it already is."""
        with self._lock:
            kept = []
            if name != catalog.OFF:
                kept = self._database.write(partial(_plan, name=name, afresh=afresh)).result()
            known = {model.generation.seq: model for model in self.models}
            loaders = {model.loader.name: model.loader for model in self.models}
            for model_name in {generation.model for generation in kept} - loaders.keys():
                loaders[model_name] = self._start_loading(model_name)
            self._replace([known.get(g.seq) or Model(g, loaders[g.model]) for g in kept])
            for model in self.models:
                model.loader.retry_now()

    def await_loading(self, patience_s: float) -> None:
        """Waits only for a model that is on this machine and is just now being loaded."""
        with self._changed:
            self._changed.wait_for(lambda: not self._is_about_to_serve(), patience_s)

    def work(self) -> None:
        """Takes one step towards a loaded model, and no leftover vectors."""
        with self._lock:
            for model in self.models:
                if not model.space and model.loader.value and model in self.models:
                    self._open(model, model.loader.value)
            self._switch_if_built()
        with self._changed:
            self._changed.notify_all()
        for space in self.spaces:
            space.index.catch_up()
        if self._swept is not None:
            self._swept = self._database.write(partial(vectors.sweep, after=self._swept)).result()
            self.notify()

    def _is_about_to_serve(self) -> bool:
        first = next(iter(self.models), None)
        if not first or first.space or first.loader.state == "unavailable":
            return False
        return catalog.find("embedding", first.loader.name) is not None

    def _start_loading(self, name: str) -> Loader[Embedder]:
        def load() -> Embedder:
            manifest = fetch("embedding", name, self._settings.download)
            return Embedder.load(name, manifest, self._settings.device)

        loader = Loader(name, load, self.notify)
        loader.start()
        return loader

    def _open(self, model: Model, embedder: Embedder) -> None:
        generation, fingerprint = model.generation, embedder.manifest.fingerprint
        if generation.fingerprint in (None, fingerprint):
            if not generation.fingerprint:
                stamp = partial(vectors.set_fingerprint, generation=generation.seq)
                self._database.write(partial(stamp, fingerprint=fingerprint)).result()
            model.space = Space(generation, embedder, self._pool, self._database)
            release_memory()
            self.on_ready()
            log.info("the model %s is ready", generation.model)
            return
        log.warning("the files of %s have changed, so its vectors are made anew", generation.model)
        wanted = self.models[-1].generation.model
        self._database.write(partial(vectors.drop_generation, generation=generation.seq)).result()
        self.use(wanted)

    def _switch_if_built(self) -> None:
        if len(self.models) < 2 or not (space := self.models[-1].space):
            return
        with self._database.reading() as db:
            if vectors.has_untried(db, space.generation):
                return
        old = self.models[0].generation.seq
        self._database.write(partial(vectors.drop_generation, generation=old)).result()
        self._replace(self.models[1:])
        log.info("searches now use %s", self.models[0].generation.model)

    def _replace(self, models: list[Model]) -> None:
        before, self.models, self._swept = self.models, models, 0
        for loader in {model.loader for model in before} - {model.loader for model in models}:
            loader.close()
        self.notify()


def _plan(db: Db, name: str, afresh: bool) -> list[Generation]:
    """The generation that can serve meanwhile, if there is one, and then the wanted one."""
    existing = vectors.generations(db)
    wanted = next((g for g in reversed(existing) if g.model == name and not afresh), None)
    kept = [g for g in existing[:1] if g != wanted and vectors.has_passages(db, g.seq)]
    kept.append(wanted or vectors.start_generation(db, name))
    for generation in existing:
        if generation not in kept:
            vectors.drop_generation(db, generation.seq)
    return kept
