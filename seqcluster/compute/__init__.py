"""JIT compilation, SIMD vectors and parallel execution, independent of sequence data."""
