"""The long-lived parts that a search uses, how long it waits for them, and what it says without."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec

from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Settings
from memwell_daemon.index import vectors
from memwell_daemon.index.entity_index import EntityIndex
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.indexer import Indexer
from memwell_daemon.index.space import Space
from memwell_daemon.index.words import Words
from memwell_daemon.models.reranker import Reranker
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store.database import Db
from memwell_daemon.text.languages import ENGLISH

LOADING_PATIENCE_S = 2.0
FRESH_PATIENCE_S = 0.3
RERANKER_PATIENCE_S = 45.0  # within the minute that clients allow a call
WORTH_TELLING = 5  # memories yet to be embedded; fewer are only what others have just written

_WITHOUT_MEANING = {
    "off": "the embedding model is off",
    "loading": "the embedding model is still loading",
    "unavailable": "the embedding model is unavailable (see `memctl status`)",
}


class Searcher(msgspec.Struct, frozen=True, kw_only=True):
    settings: Settings
    generations: Generations
    indexer: Indexer
    entity_index: EntityIndex
    reranker: Reranker
    rerank_threads: ThreadPoolExecutor
    words: Words
    compare_fresh: Callable[[], None]  # finds the subjects of the latest notes
    anchors: Anchors
    worktrees: Worktrees
    by_meaning: bool = True

    def for_another_store(self, db: Db) -> "Searcher":
        """Gives a searcher that goes by words alone, as the vectors are this store's."""
        return msgspec.structs.replace(self, words=Words.of(db), by_meaning=False)

    @property
    def is_loading(self) -> bool:
        return not self.generations.serving and self.generations.state == "loading"

    def await_embedder(self) -> None:
        """Waits briefly for the model, which the search that starts the daemon would just miss."""
        self.generations.await_loading(LOADING_PATIENCE_S)

    def catch_up(self) -> None:
        """Waits briefly for the entities, vectors and subjects of what has just been written."""
        self.entity_index.catch_up()
        if serving := self.generations.serving:
            self.indexer.await_fresh(serving, FRESH_PATIENCE_S)
        self.compare_fresh()

    def drop_erased(self) -> None:
        """Takes what has been erased out of the warm arrays now, and not at their next use."""
        self.words.catch_up()
        for space in self.generations.spaces:
            space.index.catch_up()

    def space(self, db: Db, caller: Caller) -> tuple[Space | None, list[Notice]]:
        """Gives the vectors to search, if any, with a notice if some memories have none."""
        if not self.by_meaning:
            return None, []
        if not (serving := self.generations.serving):
            reason = _WITHOUT_MEANING.get(self.generations.state, _WITHOUT_MEANING["loading"])
            return None, [Notice("degraded", f"Searched by keyword only: {reason}.")]
        waiting = len(vectors.due(db, serving.generation, WORTH_TELLING))
        if waiting == WORTH_TELLING and not caller.identity.reads_everything:
            readable = [project.seq for project in Permits(db, caller.identity).select()]
            waiting, _ = vectors.backlog(db, serving.generation, readable)
        message = "Some memories are still being embedded, and are found by keyword only."
        return serving, [Notice("degraded", message)] if waiting >= WORTH_TELLING else []

    def cross_encoder(self, languages: set[str], waits: bool) -> tuple[Any, list[Notice]]:
        """Gives the reranker's model, or else None, with the reason if that is worth saying."""
        reranker = self.reranker
        if waits and reranker.state == "loading":
            reranker.files.settled.wait(RERANKER_PATIENCE_S)
        if (files := reranker.files.value) and not files.multilingual and languages != {ENGLISH}:
            return None, [not_reranked("the reranker reads only English")] * waits
        if model := reranker.acquire(RERANKER_PATIENCE_S if waits and files else 0):
            return model, []
        state = "loading" if reranker.state == "ready" else reranker.state
        return None, [not_reranked(f"the reranker is {state}")] * (waits or state == "unavailable")


def not_reranked(reason: str) -> Notice:
    return Notice("not_reranked", f"Not reranked: {reason}.")
