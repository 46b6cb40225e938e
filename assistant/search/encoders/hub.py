"""A model's folder: one that the user names, or one from the Hugging Face hub and its cache."""

import io
import json
import logging
import re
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


def model_folder(name: str, on_download: OnDownload | None, hub_url: str | None = None) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name, re.ASCII):
        raise ModelUnsupported(t("search.no_such_model", model=name))
    repository = name if "/" in name else f"sentence-transformers/{name}"

    if cached := _cached(repository):
        return cached
    if on_download is None:
        raise ModelUnavailable(t("search.not_downloaded", model=name))

    from huggingface_hub import errors

    try:
        return _download(repository, on_download, hub_url)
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
