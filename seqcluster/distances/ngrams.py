"""`NGrams`: rows compared by their n-gram counts, at any length."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_integer
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.base import validate_rows
from seqcluster.distances.features import FeatureDistance
from seqcluster.distances.kernels.ngram_counts import SparseMatrix, count_ngrams
from seqcluster.distances.learning import (
    compute_leading_components,
    draw_training_sample,
    map_row_chunks,
    validate_fitted_array,
    validate_fitted_tokens,
    validate_fitted_tuple,
)

_SAMPLE_ROWS = 4000
_MAX_NGRAMS = 3000
_SECONDS_PER_TOKEN = 3e-8


class _NGramModel(NamedTuple):
    """The fitted parameters, which are stored in this order."""

    tokens: tuple[Any, ...]  # the keys are hashes of indices into this tuple
    keys: Array  # one for each selected n-gram
    projection: Array  # by key and component, including the IDF weights


@dataclass(frozen=True)
class NGrams(FeatureDistance, verified=True):
    """Compare rows by their n-grams (runs of consecutive tokens), whatever their lengths.

    It suits clickstreams, commands and text, where rows are not variants of each other. Each run
    of 1 to `n` tokens is counted, including markers for the row's start and end. The counts are
    weighted by inverse document frequency (IDF), their square roots are reduced to 20 components,
    and each vector is scaled to length 1. Distances therefore lie between 0 and 2. A cluster is
    represented by its most typical row.

    Parameters
    ----------
    n : int, default 3
        The maximum length of an n-gram. With 1, the order of tokens is ignored.
    anchored : bool, default False
        Whether n-grams match only if they start at the same position, as in aligned rows.

    Notes
    -----
    The 3,000 n-grams that occur in most rows, their weights and the components are fitted to a
    sample of the clustered rows. The distance of a result is already fitted, and is not refitted.

    Examples
    --------
    >>> import seqcluster as sc
    >>> rows = ["abab", "abababababab", "xyzxyz", "xyzxyzxyzxyzxyz"]
    >>> sc.k_means(2, rows, sc.NGrams(), seed=0).labels.tolist()
    [0, 0, 1, 1]
    """

    n: int = 3
    anchored: bool = False
    learned: _NGramModel | None = field(default=None, repr=False, compare=False)

    name = "ngrams"
    references = (
        "N. Halko, P. G. Martinsson and J. A. Tropp (2011). Finding structure with randomness: "
        "probabilistic algorithms for constructing approximate matrix decompositions. SIAM "
        "Review 53, 217-288.",
    )
    reads = "tokens"
    ignores = ("length",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", validate_integer("n", self.n))
        object.__setattr__(self, "anchored", bool(self.anchored))
        if self.learned is not None:
            tokens, keys, matrix = validate_fitted_tuple("learned", self.learned, 3)
            tokens = validate_fitted_tokens("tokens", tokens)
            keys = validate_fitted_array("keys", keys, np.int64, (None,))
            matrix = validate_fitted_array("projection", matrix, np.float32, (len(keys), None))
            object.__setattr__(self, "learned", _NGramModel(tokens, keys, matrix))

    def _count_ngrams(
        self, codes: Array, offsets: Array, keys: Array | None = None
    ) -> tuple[SparseMatrix, Array]:
        return count_ngrams(codes, offsets, self.n, self.anchored, keys)

    def fit(self, rows: Data) -> NGrams:
        if self.learned is not None:
            return self
        sample = draw_training_sample(validate_rows(self, rows), _SAMPLE_ROWS)
        counts, keys = self._count_ngrams(sample.values, sample.offsets)
        frequencies = np.bincount(counts.columns, sample.weights[counts.rows], len(keys))
        # An n-gram never occurs in more rows than its prefix, which is counted first. So the
        # selection is closed under prefixes, as `count_ngrams` requires.
        selected = np.sort(np.argsort(-frequencies, kind="stable")[:_MAX_NGRAMS])
        idf = 1 - np.log(frequencies[selected])
        if len(selected) < len(keys):
            counts, keys = self._count_ngrams(sample.values, sample.offsets, keys[selected])

        # Square roots of fractions weight long and short rows equally, and damp frequent n-grams.
        weighted = counts.values * idf[counts.columns]
        totals = np.bincount(counts.rows, weighted, len(sample))
        fractions = weighted * (sample.weights / np.maximum(totals, 1))[counts.rows]
        table = counts._replace(values=np.sqrt(fractions).astype(np.float32))
        _, components = compute_leading_components(
            lambda dense: table.multiply_dense(dense, len(sample)),
            lambda dense: table.transpose().multiply_dense(dense, len(keys)),
            len(sample),
        )
        projection = components * np.sqrt(idf)[:, None]
        return replace(self, learned=_NGramModel(sample.tokens or (), keys, projection))

    def vectors(self, rows: RaggedArray) -> Array:
        model = self.fit(rows).learned
        assert model is not None
        if rows.tokens is model.tokens:
            codes = np.arange(len(model.tokens), dtype=np.int32)
        else:  # an unseen token gets the code -1
            code_of = {token: code for code, token in enumerate(model.tokens)}
            codes = np.array([code_of.get(token, -1) for token in rows.tokens or ()], np.int32)

        def transform_chunk(chunk: RaggedArray) -> Array:
            counts, _ = self._count_ngrams(codes[chunk.values], chunk.offsets, model.keys)
            roots = counts._replace(values=np.sqrt(counts.values))
            vectors = roots.multiply_dense(model.projection, len(chunk)).astype(np.float64)
            # A row without any known n-gram maps to the origin, at distance 1 from all others.
            return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)

        return map_row_chunks(transform_chunk, rows, _SECONDS_PER_TOKEN)
