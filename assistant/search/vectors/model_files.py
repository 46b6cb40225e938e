"""A model's folder, fetched from the Hugging Face hub if need be, and how to run its model."""

import hashlib
import io
import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from assistant.locales import t
from assistant.search.vectors.errors import ModelRefused, ModelUnavailable, ModelUnsupported

# Bytes so far, and in all.
OnDownload = Callable[[int, int], None]

_OPTIONAL_FILES = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")
_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet")
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "mean_sqrt_len_tokens": "mean", "max_tokens": "max"}


_log = logging.getLogger(__name__)


class Layout(NamedTuple):
    """How to run a model, from the configuration files in its folder."""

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
    # It is a cross-encoder, which gives a query and a passage one score.
    scores_pairs: bool


def model_folder(name: str, cache_dir: Path, on_download: OnDownload | None, hub_url: str | None) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name, re.ASCII):
        raise ModelUnsupported(t("search.no_such_model", model=name))
    repository = name if "/" in name else f"sentence-transformers/{name}"

    if (cached := _cached(repository)) and _is_whole(cached, cache_dir):
        return cached
    if on_download is None:
        raise ModelUnavailable(t("search.not_downloaded", model=name))

    from huggingface_hub import errors

    try:
        folder = _download(repository, on_download, hub_url)
        _mark_whole(folder, cache_dir)
        return folder
    except ModelUnavailable:
        raise
    except errors.RepositoryNotFoundError as error:
        raise ModelRefused(t("search.no_such_model", model=name)) from error
    except Exception as error:  # The hub passes on the errors of its HTTP and transfer libraries.
        cause = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0][:200].removesuffix(": None.")
        refused = isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in (403, 404)
        raise (ModelRefused if refused else ModelUnavailable)(
            t("search.download_failed", model=name, reason=reason)
        ) from error


def read_layout(name: str, folder: Path) -> Layout:
    try:
        return _layout(name, folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise unsupported(name, t("search.why_files", reason=repr(error))) from error


def unsupported(name: str, why: str) -> ModelUnsupported:
    return ModelUnsupported(t("search.unsupported", model=name, why=why, families=", ".join(_FAMILIES)))


def _cached(repository: str) -> Path | None:
    """Reads the cache's layout directly: the hub's own look-up imports its whole HTTP client."""
    from huggingface_hub.constants import HF_HUB_CACHE

    home = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    try:
        folder = home / "snapshots" / (home / "refs" / "main").read_text(encoding="utf-8").strip()
    except OSError:
        return None
    # These are fetched last, so with them in the cache the network is never asked.
    return (
        folder if all((folder / file).exists() for file in ("tokenizer.json", "model.safetensors")) else None
    )


def _is_whole(folder: Path, cache_dir: Path) -> bool:
    """Damaged files are removed, to be fetched again. Files are read through only when they have changed."""
    if _mark(folder, cache_dir).exists():
        return True
    damaged = [file for file in _files(folder) if _is_damaged(file)]
    if not damaged:
        _mark_whole(folder, cache_dir)
        return True
    _log.warning("Removing damaged model files, to fetch them again: %s", ", ".join(map(str, damaged)))
    # Without this file the model counts as missing, until all of it has been fetched.
    (folder / "tokenizer.json").unlink(missing_ok=True)
    for file in damaged:
        file.resolve().unlink(missing_ok=True)
        file.unlink(missing_ok=True)
    return False


def _is_damaged(file: Path) -> bool:
    """The cache names a large file by its SHA-256, where it can make links."""
    with file.open("rb") as stream:
        if re.fullmatch("[0-9a-f]{64}", digest := file.resolve().name):
            return hashlib.file_digest(stream, "sha256").hexdigest() != digest
    from assistant.search.vectors.weights import map_weights

    try:
        return not (map_weights(file) if file.suffix == ".safetensors" else [json.loads(file.read_bytes())])
    except (ValueError, TypeError, LookupError, AttributeError):
        return True


def _files(folder: Path) -> list[Path]:
    return sorted(
        file for kind in ("*.json", "*.safetensors") for file in folder.rglob(kind) if file.exists()
    )


def _mark(folder: Path, cache_dir: Path) -> Path:
    state = [(str(file), (status := file.stat()).st_size, status.st_ctime_ns) for file in _files(folder)]
    return cache_dir / "whole" / hashlib.sha256(ascii(state).encode()).hexdigest()[:24]


def _mark_whole(folder: Path, cache_dir: Path) -> None:
    with suppress(OSError):  # Then it is checked again next time.
        (mark := _mark(folder, cache_dir)).parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def _download(repository: str, on_download: OnDownload, hub_url: str | None) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download
    from tqdm import tqdm

    if hub_url:  # Large files would come from another host, which is blocked wherever the hub is.
        constants.HF_HUB_DISABLE_XET = True

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **options)

        def display(self, *_: Any, **__: Any) -> None:
            on_download(int(self.n), int(self.total or 0))

    def fetch(file: str, required: bool = True) -> Path | None:
        try:
            return Path(hf_hub_download(repository, file, endpoint=hub_url, tqdm_class=Reporter))
        except errors.RemoteEntryNotFoundError:
            if required:
                raise unsupported(repository, t("search.why_missing", file=file)) from None
            return None
        except errors.LocalEntryNotFoundError as error:
            # A mirror may answer a bare 404, without the hub's header for a missing file.
            cause = error.__cause__
            if (
                not required
                and isinstance(cause, errors.HfHubHTTPError)
                and cause.response.status_code == 404
            ):
                return None
            raise

    # Its retries are reported once, by us, rather than logged over the user's terminal.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    on_download(0, 0)
    folder = Path(str(fetch("config.json"))).parent
    modules, *_ = [fetch(file, required=False) for file in _OPTIONAL_FILES]
    for module in json.loads(modules.read_bytes()) if modules else ():
        if module["type"].endswith(("Pooling", "Dense")):
            fetch(f"{module['path']}/config.json")
    layout = read_layout(repository, folder)  # Refuse an unsupported model before the large files.
    for path, _tanh in layout.dense:
        fetch(f"{path.name}/model.safetensors")
    fetch("tokenizer.json")
    fetch("model.safetensors")
    return folder


def _layout(name: str, folder: Path) -> Layout:
    if not (config := _json(folder / "config.json")):
        raise unsupported(name, t("search.why_missing", file="config.json"))
    family = config.get("model_type")
    activation = config.get("hidden_act") or config.get("activation", "gelu")
    positions = config.get("position_embedding_type", "absolute")
    if family not in _FAMILIES or activation != "gelu" or positions != "absolute":
        raise unsupported(name, t("search.why_kind", kind=f"{family} ({activation}, {positions})"))
    heads = [kind for kind in config.get("architectures") or () if "Classification" in kind]
    if heads and (heads != ["BertForSequenceClassification"] or len(config.get("id2label", ())) != 1):
        raise unsupported(name, t("search.why_kind", kind=heads[0]))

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
        pooling="cls" if heads else _pooling(name, pooling),
        pool_prompt=pooling.get("include_prompt", True),
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
        dense=tuple(dense),
        scores_pairs=bool(heads),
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
