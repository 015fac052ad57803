"""In-memory rows: `RaggedArray`, `Sequences`, and the operations that need no distance."""
