"""How far a search relies on the models, and what it says when it has to do without."""

import math

import anyio

from memwell_daemon.core.languages import ENGLISH
from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Mode
from memwell_daemon.search import reranking
from memwell_daemon.search.finding import Found
from memwell_daemon.search.indexer import FRESH
from memwell_daemon.search.space import Space
from memwell_daemon.store import vectors
from memwell_daemon.store.database import Db
from memwell_daemon.tools.services import Services

LOADING_PATIENCE_S = 2.0
FRESH_PATIENCE_S = 0.1
RERANKER_PATIENCE_S = 45.0  # within the minute that clients allow a call

_WITHOUT_MEANING = {
    "off": "the embedding model is off",
    "loading": "the embedding model is still loading",
    "unavailable": "the embedding model is unavailable (see `memctl status`)",
}


async def await_embedder(services: Services) -> None:
    """The search that starts the daemon would otherwise always miss the model by a moment."""
    if not services.generations.serving and services.generations.state == "loading":
        await anyio.to_thread.run_sync(services.generations.await_loading, LOADING_PATIENCE_S)


def await_fresh(services: Services) -> None:
    services.entity_index.catch_up()
    if serving := services.generations.serving:
        services.indexer.await_fresh(serving, FRESH_PATIENCE_S)


def space(db: Db, services: Services) -> tuple[Space | None, list[Notice]]:
    if not (serving := services.generations.serving):
        reason = _WITHOUT_MEANING.get(services.generations.state, _WITHOUT_MEANING["loading"])
        return None, [Notice("degraded", f"Searched by keyword only: {reason}.")]
    if len(vectors.due(db, serving.generation, FRESH + 1)) > FRESH:
        message = "Some memories are still being embedded, and are found by keyword only."
        return serving, [Notice("degraded", message)]
    return serving, []


async def rerank(services: Services, found: Found, mode: Mode) -> tuple[int, list[Notice]]:
    """How many candidates were reranked. Only `quality` waits for the model."""
    if (
        mode == "fast"
        or len(found.ranked) < 2
        or (mode == "auto" and not reranking.is_unclear(found))
    ):
        return 0, []
    return await anyio.to_thread.run_sync(_rerank, services, found, mode == "quality")


def _rerank(services: Services, found: Found, is_thorough: bool) -> tuple[int, list[Notice]]:
    reranker = services.reranker
    if is_thorough and reranker.state == "loading":
        reranker.files.settled.wait(RERANKER_PATIENCE_S)
    languages = {found.question.language, found.ranked[0].language}
    if reranker.files.value and not reranker.files.value.multilingual and languages != {ENGLISH}:
        reason = "the reranker reads only English" if is_thorough else None
    elif model := reranker.acquire(
        RERANKER_PATIENCE_S if is_thorough and reranker.files.value else 0
    ):
        seconds = math.inf if is_thorough else services.settings.search.rerank_ms / 1000
        return reranking.rerank(found, reranker, model, services.reranking, seconds), []
    elif is_thorough or reranker.state == "unavailable":
        reason = f"the reranker is {'loading' if reranker.state == 'ready' else reranker.state}"
    else:
        reason = None
    return 0, [Notice("not_reranked", f"Not reranked: {reason}.")] if reason else []
