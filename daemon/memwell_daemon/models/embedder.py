"""The encoder: a mean vector for each passage, and the signs of its token vectors."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numkong
import numpy as np
from numpy.typing import NDArray

from memwell_daemon.models import catalog, loader, vocabulary
from memwell_daemon.models.catalog import Manifest

PASSAGE_TOKENS = 128  # the length that small encoders are trained on
GPU_BATCH = 32  # on a CPU a batch is hardly quicker, and makes a vector depend on its neighbours
LARGEST = 127  # of a vector's components, where the model knows all of the text

# A sentence or a line, or failing that a run short enough to stay within any model's limit.
_PIECE = re.compile(r".{1,400}?(?:[.!?]\s+|[。！？\n]\s*|\Z)|.{200,400}\s|.{1,400}", re.S)
_UNRELATED = (
    "The train to the coast leaves at seven.",
    "Which function parses the configuration file?",
    "She planted tomatoes behind the shed last spring.",
    "Interest rates rose for the third quarter running.",
    "A violin has four strings tuned in fifths.",
    "The goalkeeper was sent off before half time.",
)
# The ways in which models make a text's vector from its tokens' vectors.
Pooling = Callable[[NDArray[Any]], NDArray[Any]]
_POOLINGS: tuple[Pooling, ...] = (
    lambda tokens: tokens.mean(axis=0, dtype=np.float64),
    lambda tokens: tokens[0],
    lambda tokens: tokens[-1],
)


class Embedding(NamedTuple):
    vector: NDArray[np.int8]  # its length tells `known_share`
    signs: NDArray[np.uint8]  # a row of bits for each token
    offsets: list[int]  # where each token ends in the text


class Embedder:
    def __init__(self, name: str, manifest: Manifest, **options: Any) -> None:
        self.manifest = manifest
        self.on_gpu = loader.CUDA in options["providers"]
        self.batch_size = GPU_BATCH if self.on_gpu else 1
        self._query_prefix, self._passage_prefix = catalog.prefixes(name)
        self._model = _open(manifest, options).model
        self._tokenizer = self._model.tokenizer
        self._pooling = _pooling_of(self._model)
        samples = self.embed_passages(_UNRELATED)
        self.dimensions = len(samples[0].vector)
        # Models differ in how alike they find unrelated texts; signals are measured from there.
        pairs = list(combinations(samples, 2))
        self.vector_floor = float(np.mean([cosines(a.vector, b.vector[None]) for a, b in pairs]))
        self.token_floor = float(np.mean([agreement(a.signs, b.signs).mean() for a, b in pairs]))

    @classmethod
    def load(cls, name: str, manifest: Manifest, device: str) -> "Embedder":
        return loader.on_best_device(name, manifest, device, partial(cls, name, manifest))

    def embed_query(self, text: str) -> Embedding:
        return self._embed([text], self._query_prefix)[0]

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        return self._embed(texts, self._passage_prefix)

    def split(self, text: str) -> list[tuple[int, int]]:
        """Splits text into spans of whole sentences, of about equal length, that fit a passage."""
        if len(text) <= PASSAGE_TOKENS:
            return [(0, len(text))]
        pieces = list(self._pieces(text))
        total = sum(tokens for _, tokens in pieces)
        target = total / -(-total // PASSAGE_TOKENS) if total else 1
        spans, start, stop, held = [], 0, 0, 0
        for end, tokens in pieces:
            if held and held + tokens / 2 > target:
                spans.append((start, stop))
                start, held = stop, 0
            stop, held = end, held + tokens
        return [*spans, (start, stop)]

    def _pieces(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each piece ends, and its length in tokens."""
        for piece in _PIECE.finditer(text):
            offsets = self._tokenizer.encode(piece[0], add_special_tokens=False).offsets
            step = PASSAGE_TOKENS // 2
            cuts = range(step, len(offsets), step) if len(offsets) > PASSAGE_TOKENS else range(0)
            for cut in cuts:
                yield piece.start() + offsets[cut][0], step
            yield piece.end(), len(offsets) - step * len(cuts)

    def _embed(self, texts: Sequence[str], prefix: str) -> list[Embedding]:
        readings = [vocabulary.read(self._tokenizer, text) for text in texts]
        prefixed = [prefix + reading.text for reading in readings]
        if pooling := self._pooling:
            output = self._model.onnx_embed(prefixed)
            means = map(pooling, _without_padding(output))
        else:
            output, means = None, self._model.embed(prefixed)
        embeddings = []
        for row, (mean, encoding) in enumerate(
            zip(means, self._tokenizer.encode_batch(prefixed), strict=True)
        ):
            ends = np.array([end for _, end in encoding.offsets]) - len(prefix)
            is_text = (ends > 0) & (np.array(encoding.special_tokens_mask) == 0)
            if output and is_text.any():
                tokens, offsets = output.model_output[row, is_text], ends[is_text].tolist()
            else:  # the model gives no token vectors, so its mean stands in for them
                tokens, offsets = mean[None], [len(texts[row])]
            scale = LARGEST * readings[row].share / max(np.abs(mean).max(), 1e-9)
            vector = np.rint(mean * scale).astype(np.int8)
            embeddings.append(Embedding(vector, np.packbits(tokens > 0, axis=1), offsets))
        return embeddings


def cosines(vector: NDArray[np.int8], matrix: NDArray[np.int8]) -> NDArray[np.float32]:
    one, many = vector.astype(np.float32), matrix.astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", many, many) * (one @ one))
    return np.einsum("ij,j->i", many, one) / np.maximum(lengths, 1)  # type: ignore[no-any-return]


def known_share(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    """Tells how much of each vector's text the model could read. A cosine does not see that."""
    return np.asarray(np.abs(vectors).max(axis=-1) / LARGEST, np.float32)


def is_read(vector: NDArray[np.int8]) -> bool:
    """Tells whether the model could read enough of a text for its vector to stand for it."""
    return bool(known_share(vector) >= vocabulary.ENOUGH)


def above(values: NDArray[np.float32], floor: float) -> NDArray[np.float32]:
    """Rescales similarities, so that unrelated texts are at 0 and the same text is at 1."""
    return (values - np.float32(floor)) / np.float32(1 - floor)


def agreement(rows: NDArray[np.uint8], columns: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Compares each pair of tokens: 1 if all their signs agree, 0 if half do."""
    differing = numkong.cdist(rows, columns, "hamming", dtype="uint1", out_dtype="float32")
    halves = np.asarray(differing).reshape(len(rows), -1) / np.float32(rows.shape[1] * 4)
    return np.asarray(1 - halves, np.float32)


def _pooling_of(model: Any) -> Pooling | None:
    """fastembed gives a text's vector or its tokens', never both, and does not tell its pooling.

    So that one run gives both, this finds the pooling that agrees with it on a sample.
    """
    sample = [_UNRELATED[0]]
    if (
        not hasattr(model, "onnx_embed")
        or (output := model.onnx_embed(sample)).model_output.ndim < 3
    ):
        return None
    [tokens], [wanted] = _without_padding(output), model.embed(sample)
    fits = {pooling: np.corrcoef(pooling(tokens), wanted)[0, 1] for pooling in _POOLINGS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > 0.999 else None


def _without_padding(output: Any) -> list[NDArray[Any]]:
    rows = zip(output.model_output, output.attention_mask, strict=True)
    return [tokens[mask > 0] for tokens, mask in rows]


def _open(manifest: Manifest, options: dict[str, Any]) -> Any:
    from fastembed import TextEmbedding  # slow, so it waits for the loading thread
    from fastembed.common.model_description import ModelSource, PoolingType

    name = manifest.fastembed_name or f"memwell/{manifest.fingerprint}"
    with suppress(ValueError):  # it is registered already
        TextEmbedding.add_custom_model(
            name,
            pooling=PoolingType(manifest.pooling),
            normalization=True,
            sources=ModelSource(hf=name),
            dim=manifest.dimensions,
            model_file=manifest.file,
        )
    return TextEmbedding(name, **options)
