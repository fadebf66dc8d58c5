"""How far a search relies on the models, and what it says when it has to do without."""

import math
from functools import partial
from typing import Any

import anyio

from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Mode
from memwell_daemon.index import vectors
from memwell_daemon.index.space import Space
from memwell_daemon.models.reranker import Reranker
from memwell_daemon.search import reranking
from memwell_daemon.search.finding import Found
from memwell_daemon.store.database import Db
from memwell_daemon.text.languages import ENGLISH
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.services import Services

LOADING_PATIENCE_S = 2.0
FRESH_PATIENCE_S = 0.3
WORTH_TELLING = 5  # memories yet to be embedded; fewer are only what others have just written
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


def space(db: Db, call: Call) -> tuple[Space | None, list[Notice]]:
    services = call.services
    if not (serving := services.generations.serving):
        reason = _WITHOUT_MEANING.get(services.generations.state, _WITHOUT_MEANING["loading"])
        return None, [Notice("degraded", f"Searched by keyword only: {reason}.")]
    waiting = len(vectors.due(db, serving.generation, WORTH_TELLING))
    if waiting == WORTH_TELLING and not call.caller.identity.reads_everything:
        waiting, _ = vectors.backlog(db, serving.generation, call.readable(db))
    if waiting >= WORTH_TELLING:
        message = "Some memories are still being embedded, and are found by keyword only."
        return serving, [Notice("degraded", message)]
    return serving, []


async def rerank(call: Call, found: Found, mode: Mode) -> tuple[int, list[Notice]]:
    """How many candidates were reranked. Only `quality` waits for the model."""
    if mode == "fast" or len(found.ranked) < 2:
        return 0, []
    services, is_thorough = call.services, mode == "quality"
    trust = reranking.trust_in(found, is_thorough)
    if not trust.reach:
        return 0, _not_reranked("it does not help with code" if is_thorough else None)
    reranker = services.reranker
    model, reason = await anyio.to_thread.run_sync(_model_for, reranker, found, is_thorough)
    if not model:
        return 0, _not_reranked(reason)
    texts = await call.read(lambda db: reranking.passages(db, found, trust.reach))
    seconds = math.inf if is_thorough else services.settings.search.rerank_ms / 1000
    work = found, texts, trust.weight, partial(reranker.score, model), services.reranking, seconds
    return await anyio.to_thread.run_sync(reranking.rerank, *work), []


def _model_for(reranker: Reranker, found: Found, is_thorough: bool) -> tuple[Any, str | None]:
    """The model, or else why there is none, if that is worth saying."""
    if is_thorough and reranker.state == "loading":
        reranker.files.settled.wait(RERANKER_PATIENCE_S)
    files, languages = reranker.files.value, {found.question.language, found.ranked[0].language}
    if files and not files.multilingual and languages != {ENGLISH}:
        return None, "the reranker reads only English" if is_thorough else None
    if model := reranker.acquire(RERANKER_PATIENCE_S if is_thorough and files else 0):
        return model, None
    if is_thorough or reranker.state == "unavailable":
        return None, f"the reranker is {'loading' if reranker.state == 'ready' else reranker.state}"
    return None, None


def _not_reranked(reason: str | None) -> list[Notice]:
    return [Notice("not_reranked", f"Not reranked: {reason}.")] if reason else []
