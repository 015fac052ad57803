"""k-means as a scikit-learn estimator. It needs scikit-learn, which is optional."""

from typing import Any, Self

import numpy as np

from seqcluster.clustering.kmeans import k_means
from seqcluster.clustering.lloyd import MAX_ITER
from seqcluster.common.types import Array, Data
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.metadata import validate_weights
from seqcluster.data.sequences import Sequences
from seqcluster.distances.assignment import compute_cost_matrix
from seqcluster.distances.base import DistFun
from seqcluster.preprocessing.inputs import align_with_rows

try:
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("SequenceKMeans needs scikit-learn: pip install scikit-learn") from error


class SequenceKMeans(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator
):
    """`k_means` for pipelines and searches. `X` is anything that `k_means` takes as `data`.

    Parameters
    ----------
    n_clusters : int, default 8
        The number of clusters.
    distance : DistFun, optional
        A distance, its name, or a function of two rows. By default it is chosen from the data.
    random_state : int or RandomState, optional
        The seed, or a generator that draws it.
    init, restarts, max_iter, workers : optional
        As for `k_means`.

    Attributes
    ----------
    clustering_ : Clustering
        The full result.
    labels_ : ndarray of int
        Each row's cluster.
    cluster_centers_ : list
        Each cluster's center, in the format of the rows.
    inertia_ : float
        The cost of the clustering.
    n_features_in_ : int
        The number of columns of `X`. For ragged rows, the maximum length.
    feature_names_in_ : ndarray of str
        The column names of `X`, if they are all strings.

    Examples
    --------
    >>> SequenceKMeans(2, "levenshtein", random_state=0).fit_predict(["abc", "abd", "xyz"])
    array([0, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        distance: DistFun = None,
        random_state: Any = None,
        *,
        init: Any = "k-means++",
        restarts: int | None = None,
        max_iter: int = MAX_ITER,
        workers: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.random_state = random_state
        self.init = init
        self.restarts = restarts
        self.max_iter = max_iter
        self.workers = workers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.three_d_array = True
        # Cross-validation then splits the columns of a precomputed matrix like its rows.
        tags.input_tags.pairwise = isinstance(self.distance, str) and self.distance == "precomputed"
        return tags

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        seed = self.random_state
        self.clustering_ = k_means(
            self.n_clusters,
            X,
            self.distance,
            init=self.init,
            restarts=self.restarts,
            max_iter=self.max_iter,
            weights=sample_weight,
            seed=seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed,
            workers=self.workers,
            progress=False,
        )
        self.labels_ = self.clustering_.labels
        self.cluster_centers_ = self.clustering_.centroids
        self.inertia_ = self.clustering_.cost
        self._n_features_out = len(self.clustering_.centers)

        shape: tuple[int, ...] = getattr(X, "shape", ())
        self.n_features_in_ = shape[1] if len(shape) > 1 else self.clustering_.data.max_length
        names = list(getattr(X, "columns", ()))
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Data) -> Array:
        """Return the label of the nearest center to each row."""
        check_is_fitted(self)
        return self.clustering_.predict(X, workers=self.workers, progress=False)

    def transform(self, X: Data) -> Array:
        """Return the distance from each row to each center."""
        check_is_fitted(self)
        with open_execution_context("distances", self.workers, progress=False):
            centers, (rows, distance) = self.clustering_.embed_new_rows(X)
            return distance.from_costs(compute_cost_matrix(distance, centers, rows)).T

    def score(self, X: Data, y: Any = None, sample_weight: Any = None) -> float:
        """Return the negative cost of the rows at their nearest centers; higher is better."""
        check_is_fitted(self)
        result = self.clustering_
        _, distances = result.assign(X, workers=self.workers, progress=False)
        costs = distances**result.distance.power
        if sample_weight is not None:
            rows, _ = result.pipeline.transform(X)
            weights = align_with_rows("sample_weight", sample_weight, X, rows)
            costs *= validate_weights(weights, len(costs))
        elif isinstance(X, Sequences):
            costs *= X.weights
        return -float(costs.sum())
