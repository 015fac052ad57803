"""Time calls of aeon after compilation. Requests on stdin and results on stdout are pickled."""

import os
import pickle
import sys
import time

import numpy as np
from aeon.clustering import KASBA
from aeon.distances import msm_pairwise_distance
from aeon.transformations.collection.convolution_based import MiniRocket
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale


def run_msm(rows):
    return msm_pairwise_distance(rows, n_jobs=os.cpu_count())


def run_kasba(rows, k):
    return KASBA(k, random_state=0).fit(rows).labels_


def run_minirocket(rows, k):
    features = MiniRocket(n_jobs=os.cpu_count(), random_state=0).fit_transform(rows)
    vectors = PCA(20, random_state=0).fit_transform(scale(features))
    return KMeans(k, random_state=0).fit(vectors).labels_


def time_call(call, rows, *arguments):
    rows = np.array(rows, float)
    start = time.perf_counter()
    result = call(rows, *arguments)
    seconds = time.perf_counter() - start
    return result.tolist(), seconds


if __name__ == "__main__":
    task, calls = pickle.load(sys.stdin.buffer)
    function = {"msm": run_msm, "kasba": run_kasba, "minirocket": run_minirocket}[task]
    warm_up_rows = np.random.default_rng(0).normal(size=(40, 10))
    function(warm_up_rows, *[2] * (len(calls[0]) - 1))
    pickle.dump([time_call(function, *arguments) for arguments in calls], sys.stdout.buffer)
