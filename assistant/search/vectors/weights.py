"""Safetensors files, mapped rather than loaded: a 384 MB word table costs only the rows that are used."""

import json
import mmap
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]

# numpy has no bfloat16, so those stay as bits until they are `widened`.
_TYPES = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}
# DistilBERT and MPNet have BERT's layers under other names.
_BERT_NAMES = (
    (r"^(bert|roberta|distilbert|mpnet)\.", ""),
    (r"^transformer\.", "encoder."),
    (r"attention\.(q_lin|attn\.q)\.", "attention.self.query."),
    (r"attention\.(k_lin|attn\.k)\.", "attention.self.key."),
    (r"attention\.(v_lin|attn\.v)\.", "attention.self.value."),
    (r"attention\.(out_lin|attn\.o)\.", "attention.output.dense."),
    (r"sa_layer_norm|attention\.LayerNorm", "attention.output.LayerNorm"),
    (r"ffn\.lin1", "intermediate.dense"),
    (r"ffn\.lin2", "output.dense"),
    (r"output_layer_norm", "output.LayerNorm"),
    (r"\.gamma$", ".weight"),
    (r"\.beta$", ".bias"),
)


def map_weights(path: Path) -> Weights:
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    weights: Weights = {}
    for name, entry in json.loads(data[8:start]).items():
        if entry.get("dtype") in _TYPES:
            for pattern, replacement in _BERT_NAMES:
                name = re.sub(pattern, replacement, name)
            offset = start + entry["data_offsets"][0]
            weights[name] = np.ndarray(entry["shape"], _TYPES[entry["dtype"]], data, offset)
    return weights


def widened(values: NDArray[Any]) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    if values.dtype == np.uint16:
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32, copy=False)


def release(weights: Weights) -> None:
    """Hand the pages that were read back to the system's file cache. The arrays stay valid."""
    data = next(iter(weights.values())).base
    if isinstance(data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        data.madvise(mmap.MADV_DONTNEED)
