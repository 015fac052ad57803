"""The center of a cluster: medoid, mean, DTW barycenter and median string."""
