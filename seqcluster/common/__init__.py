"""Types, parameter validation, errors, formatting and atomic writes, shared by every layer."""
