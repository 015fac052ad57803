"""Tokens, ids and parameters as JSON. A type that JSON lacks is an object with one key."""

import base64
import datetime
import math
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.vocabulary import Code, CombinedToken


def encode_value(value: Any, allow_text: bool = False) -> Any:
    """Return a value for `json.dumps`. With `allow_text`, an unknown type becomes a string."""
    if getattr(value, "nanosecond", 0) > 0:  # a pandas time that a datetime cannot hold
        value = value.to_datetime64()
    if isinstance(value, np.datetime64):
        return {"datetime64": str(value)}
    if isinstance(value, np.timedelta64):
        return {"timedelta64": [int(value.astype(np.int64)), value.dtype.name]}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Code):
        return {"code": int(value)}
    if isinstance(value, CombinedToken):
        return {"combined": [encode_value(part, allow_text) for part in value.parts]}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode_value(item, allow_text) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [encode_value(item, allow_text) for item in value]}
    if isinstance(value, dict):
        return {"mapping": [encode_value(list(pair), allow_text) for pair in value.items()]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        stored = value.astype(value.dtype.newbyteorder("<"))
        return {
            "array": [stored.dtype.name, value.shape, base64.b64encode(stored.tobytes()).decode()]
        }
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if isinstance(value, datetime.date):
        return {"datetime" if isinstance(value, datetime.datetime) else "date": value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"timedelta": value // datetime.timedelta(microseconds=1)}
    if allow_text:
        return str(value)
    raise TypeError(
        f"{value!r:.60} cannot be saved. Use text, numbers, dates or tuples of these as tokens."
    )


def decode_value(value: Any) -> Any:
    """Invert `encode_value`."""
    if isinstance(value, list):
        return list(map(decode_value, value))
    if not isinstance(value, dict):
        return value
    if len(value) != 1 or not value.keys() <= _DECODERS.keys():
        raise ValueError(f"an object must have one known type tag; got {list(value)!r:.60}")
    ((tag, content),) = value.items()
    return _DECODERS[tag](content)


def _decode_array(content: list[Any]) -> Array:
    name, shape, text = content
    dtype = np.dtype(name)
    if dtype.kind not in "biuf":
        raise ValueError(f"an array cannot hold {name}")
    stored = np.frombuffer(base64.b64decode(text, validate=True), dtype.newbyteorder("<"))
    return stored.astype(dtype).reshape(shape)


def _decode_timedelta64(count: int, dtype: str) -> Any:
    return np.array(int(count)).astype(dtype)[()]


_DECODERS: dict[str, Any] = {
    "array": _decode_array,
    "bytes": bytes.fromhex,
    "code": Code,
    "combined": lambda parts: CombinedToken(map(decode_value, parts)),
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "datetime64": np.datetime64,
    "float": float,
    "mapping": lambda pairs: dict(map(decode_value, pairs)),
    "timedelta": lambda microseconds: datetime.timedelta(microseconds=microseconds),
    "timedelta64": lambda content: _decode_timedelta64(*content),
    "tuple": lambda items: tuple(map(decode_value, items)),
}
