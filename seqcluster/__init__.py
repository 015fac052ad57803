"""Cluster sequences of tokens or numbers: which belong together, what is typical, how many groups.

>>> import seqcluster as sc
>>> clusters, centroids = sc.k_means(2, ["abc", "abd", "abc", "xyz"], seed=0)
>>> centroids
['abc', 'xyz']
"""

from seqcluster.cli.batch import process_all_datasets
from seqcluster.clustering.from_labels import from_labels
from seqcluster.clustering.hierarchical import hierarchical
from seqcluster.clustering.kmeans import k_means
from seqcluster.clustering.kmedoids import k_medoids
from seqcluster.clustering.result import Clustering
from seqcluster.clustering.serialization.loading import load
from seqcluster.common.version import __version__
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance
from seqcluster.distances.damerau import (
    DamerauLevenshtein,
    damerau_levenshtein_distance,
    levenshtein_on_numbers,
)
from seqcluster.distances.dtw import DTW, dtw_distance
from seqcluster.distances.dynamic_hamming import DynamicHamming
from seqcluster.distances.euclidean import Euclidean, euclidean_distance
from seqcluster.distances.hamming import Hamming
from seqcluster.distances.lcs import LCS
from seqcluster.distances.levenshtein import Levenshtein
from seqcluster.distances.msm import MSM
from seqcluster.distances.ngrams import NGrams
from seqcluster.distances.optimal_matching import OptimalMatching
from seqcluster.distances.rescaled import Resampled, Standardized
from seqcluster.distances.shape import Shape
from seqcluster.evaluation.choose_k.choice import Choice, choose_k
from seqcluster.evaluation.compare.comparison import Comparison, compare
from seqcluster.evaluation.counter import ClusterCounts, cluster_counter
from seqcluster.evaluation.description import indicators, time_in_states
from seqcluster.evaluation.discrepancy import Discrepancy, discrepancy
from seqcluster.evaluation.elbow import Elbow, elbow
from seqcluster.evaluation.quality import quality
from seqcluster.evaluation.silhouette import sampled_silhouette, silhouette
from seqcluster.evaluation.stability import stability
from seqcluster.preprocessing.dictionaries import convert_with_dictionary, create_dicts, max_dim
from seqcluster.preprocessing.pairwise import pairwise
from seqcluster.preprocessing.scaling import standardize, z_normalize
from seqcluster.preprocessing.transition_costs import transition_costs, transition_rates
from seqcluster.readers import inspect_table, read_data, read_events, read_sequences
lazy from seqcluster.plots.colors import set_token_colors
lazy from seqcluster.plots.comparison import plot_comparison
lazy from seqcluster.plots.dendrogram import plot_dendrogram
lazy from seqcluster.plots.distribution import plot_distribution
lazy from seqcluster.plots.k_selection import plot_choice, plot_counts, plot_elbow
lazy from seqcluster.plots.rows import plot_clusters, plot_data
lazy from seqcluster.plots.silhouette import plot_silhouette
lazy from seqcluster.reporting.report import write_report

__all__ = [
    "DTW",
    "LCS",
    "MSM",
    "Choice",
    "ClusterCounts",
    "Clustering",
    "Comparison",
    "DamerauLevenshtein",
    "Discrepancy",
    "Distance",
    "DynamicHamming",
    "Elbow",
    "Euclidean",
    "Hamming",
    "Levenshtein",
    "NGrams",
    "OptimalMatching",
    "Resampled",
    "Sequences",
    "Shape",
    "Standardized",
    "__version__",
    "choose_k",
    "cluster_counter",
    "compare",
    "convert_with_dictionary",
    "create_dicts",
    "damerau_levenshtein_distance",
    "discrepancy",
    "dtw_distance",
    "elbow",
    "euclidean_distance",
    "from_labels",
    "hierarchical",
    "indicators",
    "inspect_table",
    "k_means",
    "k_medoids",
    "levenshtein_on_numbers",
    "load",
    "max_dim",
    "pairwise",
    "plot_choice",
    "plot_clusters",
    "plot_comparison",
    "plot_counts",
    "plot_data",
    "plot_dendrogram",
    "plot_distribution",
    "plot_elbow",
    "plot_silhouette",
    "process_all_datasets",
    "quality",
    "read_data",
    "read_events",
    "read_sequences",
    "sampled_silhouette",
    "set_token_colors",
    "silhouette",
    "stability",
    "standardize",
    "time_in_states",
    "transition_costs",
    "transition_rates",
    "write_report",
    "z_normalize",
]
