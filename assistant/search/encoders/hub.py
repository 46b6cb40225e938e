"""A model's folder: one that the user names, or one from the Hugging Face hub and its cache."""

import hashlib
import io
import json
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.search.encoders.encoder import OnDownload
from assistant.search.encoders.layout import (
    ModelRefused,
    ModelUnavailable,
    ModelUnsupported,
    read_layout,
    unsupported,
)
from assistant.texts import t

_OPTIONAL = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")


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
    from assistant.search.encoders.weights import map_weights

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
    from huggingface_hub import errors, hf_hub_download
    from tqdm import tqdm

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
    modules, *_ = [fetch(file, required=False) for file in _OPTIONAL]
    for module in json.loads(modules.read_bytes()) if modules else ():
        if module["type"].endswith(("Pooling", "Dense")):
            fetch(f"{module['path']}/config.json")
    layout = read_layout(repository, folder)  # Refuse an unsupported model before the large files.
    for path, _tanh in layout.dense:
        fetch(f"{path.name}/model.safetensors")
    fetch("tokenizer.json")
    fetch("model.safetensors")
    return folder
