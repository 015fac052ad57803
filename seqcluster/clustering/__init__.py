"""k-means, k-medoids and hierarchical clustering, and their result."""
