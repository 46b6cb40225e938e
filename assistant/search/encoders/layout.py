"""What a sentence-transformers model folder says about how to run its model."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.errors import FootnoteError
from assistant.texts import t

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet")
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "mean_sqrt_len_tokens": "mean", "max_tokens": "max"}


class ModelUnavailable(FootnoteError):
    """The embedding model can't be had or run. Search goes on by keywords, and says why."""


class ModelUnsupported(ModelUnavailable):
    """Trying again won't help: the setting has to change."""


class ModelRefused(ModelUnsupported):
    """The hub answered, and does not serve it."""


@dataclass(frozen=True)
class Layout:
    folder: Path
    family: str
    layers: int
    heads: int
    epsilon: float
    first_position: int
    max_tokens: int
    lower_case: bool
    pooling: str
    pool_prompt: bool
    query_prompt: str
    passage_prompt: str
    # Dense layers after the pooling: their folder, and whether tanh follows.
    dense: tuple[tuple[Path, bool], ...]


def read_layout(name: str, folder: Path) -> Layout:
    try:
        return _read(name, folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise unsupported(name, t("search.why_files", reason=repr(error))) from error


def unsupported(name: str, why: str) -> ModelUnsupported:
    return ModelUnsupported(t("search.unsupported", model=name, why=why, families=", ".join(FAMILIES)))


def _read(name: str, folder: Path) -> Layout:
    if not (config := _json(folder / "config.json")):
        raise unsupported(name, t("search.why_missing", file="config.json"))
    family = config.get("model_type")
    activation = config.get("hidden_act") or config.get("activation", "gelu")
    positions = config.get("position_embedding_type", "absolute")
    if family not in FAMILIES or activation != "gelu" or positions != "absolute":
        raise unsupported(name, t("search.why_kind", kind=f"{family} ({activation}, {positions})"))
    if any("Classification" in kind for kind in config.get("architectures") or ()):
        raise unsupported(name, t("search.why_kind", kind=config["architectures"][0]))

    pooling: dict[str, Any] = {}
    dense = []
    for module in _json(folder / "modules.json") or ():
        kind, path = module["type"].rsplit(".", 1)[-1], folder / module["path"]
        if kind == "Pooling":
            pooling = _json(path / "config.json")
        elif kind == "Dense":
            function = _json(path / "config.json")["activation_function"].rsplit(".", 1)[-1]
            if function not in ("Tanh", "Identity"):
                raise unsupported(name, t("search.why_kind", kind=function))
            dense.append((path, function == "Tanh"))
        elif kind not in ("Transformer", "Normalize"):
            raise unsupported(name, t("search.why_kind", kind=kind))

    settings = _json(folder / "sentence_bert_config.json")
    first_position = 0 if family in ("bert", "distilbert") else config.get("pad_token_id", 1) + 1
    query_prompt, passage_prompt = _prompts(name, folder)
    return Layout(
        folder=folder,
        family=family,
        layers=config.get("num_hidden_layers") or config["n_layers"],
        heads=config.get("num_attention_heads") or config["n_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        first_position=first_position,
        max_tokens=min(
            settings.get("max_seq_length") or 512, config["max_position_embeddings"] - first_position
        ),
        lower_case=settings.get("do_lower_case", False),
        pooling=_pooling(name, pooling),
        pool_prompt=pooling.get("include_prompt", True),
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
        dense=tuple(dense),
    )


def _pooling(name: str, config: dict[str, Any]) -> str:
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on and "pooling_mode_" in key]
    modes = [_POOLINGS.get(flag, flag) for flag in flags] or [config.get("pooling_mode", "mean")]
    if len(modes) > 1 or modes[0] not in _POOLINGS.values():
        raise unsupported(name, t("search.why_kind", kind=f"pooling {modes}"))
    return modes[0]


def _prompts(name: str, folder: Path) -> tuple[str, str]:
    config = _json(folder / "config_sentence_transformers.json")
    prompts = {key: text for key, text in (config.get("prompts") or {}).items() if text}
    if not prompts and re.search(r"(^|[-_/\\])e5[-_](small|base|large)", name.lower()):
        # E5 is trained with these, but names them only in its model card.
        return "query: ", "passage: "
    default = prompts.get(config.get("default_prompt_name"), "")
    passage = next((prompts[key] for key in ("document", "passage", "corpus") if key in prompts), default)
    return prompts.get("query", default), passage


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
