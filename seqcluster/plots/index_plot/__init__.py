"""The sequence index plot: each row of tokens as a strip of colored cells."""
