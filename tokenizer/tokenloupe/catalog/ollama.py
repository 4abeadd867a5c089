"""Finds models in Ollama's store on this machine. Ollama itself is never contacted."""

import json
import os
import re
from pathlib import Path
from typing import Any

from tokenloupe.errors import TokenloupeError

# A manifest lies at HOST/NAMESPACE/MODEL/TAG, and a name may leave out these three.
_DEFAULT_HOST = "registry.ollama.ai"
_DEFAULT_NAMESPACE = "library"
_DEFAULT_TAG = "latest"
_PART = r"\w[\w.-]*"
_NAME = re.compile(rf"ollama:(?:(?:({_PART})/)?({_PART})/)?({_PART})(?::({_PART}))?", re.ASCII)
_LINUX_SERVICE_STORE = Path("/usr/share/ollama/.ollama/models")
_READING_ERRORS = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


def model_names() -> list[str]:
    """Return the name of each model whose GGUF is in the store, such as `ollama:llama3.2:3b`."""
    names = []
    for manifest in _manifests():
        host, namespace, model, tag = manifest.parts[-4:]
        name = model if tag == _DEFAULT_TAG else f"{model}:{tag}"
        if (host, namespace) != (_DEFAULT_HOST, _DEFAULT_NAMESPACE):
            name = f"{namespace}/{name}"
        if host != _DEFAULT_HOST:
            name = f"{host}/{name}"
        try:
            gguf = _layer_file(manifest, "model")
        except TokenloupeError:
            continue
        if gguf and os.path.isfile(gguf) and _NAME.fullmatch(f"ollama:{name}"):
            names.append(f"ollama:{name}")
    return sorted(set(names))


def held_tags(name: str) -> list[str]:
    """Return the models in the store that have this name, with any tag."""
    return [held for held in model_names() if f"{held.lower()}:".startswith(f"{name.lower()}:")]


def find_manifest(name: str) -> Path:
    """Return the manifest of a model. As in Ollama, letter case does not matter."""
    found = _NAME.fullmatch(name)
    if not found:
        raise TokenloupeError(f"{name[:100]!r} is not an Ollama name; write ollama:NAME or ollama:NAME:TAG")
    host, namespace, model, tag = found.groups()
    wanted = "/".join([host or _DEFAULT_HOST, namespace or _DEFAULT_NAMESPACE, model, tag or _DEFAULT_TAG])
    for manifest in _manifests():
        if "/".join(manifest.parts[-4:]).lower() == wanted.lower():
            return manifest
    if other_tags := held_tags(name.removesuffix(f":{tag}")):
        advice = f"did you mean {other_tags[0]}?"
    else:
        advice = f"run `ollama pull {name.removeprefix('ollama:')}`, or set OLLAMA_MODELS to its store"
    raise TokenloupeError(f"{name} is not in Ollama's store on this machine; {advice}")


def gguf_file(name: str, manifest: Path) -> Path:
    path = _layer_file(manifest, "model")
    if path is None:
        raise TokenloupeError(f"{name} has no GGUF on this machine; it may be a cloud model")
    if not os.path.isfile(path):
        raise TokenloupeError(f"the GGUF of {name} is missing; run `ollama pull {name.removeprefix('ollama:')}`")
    return path


def context_window(manifest: Path) -> int | None:
    """Return the window that Ollama is told to use. Its default depends on the hardware, so that gives None."""
    parameters: Any = {}
    if path := _layer_file(manifest, "params"):
        try:
            parameters = dict(json.loads(path.read_bytes()))
        except _READING_ERRORS as error:
            raise TokenloupeError(f"cannot read Ollama's parameters {path}: {error}") from error
    for window in (str(parameters.get("num_ctx")), os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()):
        if re.fullmatch("[1-9][0-9]{0,11}", window):
            return int(window)
    return None


def _manifests() -> list[Path]:
    if chosen := os.environ.get("OLLAMA_MODELS"):
        stores = [Path(os.path.expanduser(chosen))]
    else:
        stores = [Path(os.path.expanduser("~/.ollama/models")), _LINUX_SERVICE_STORE]
    folders = [store / "manifests" for store in stores if os.path.isdir(store / "manifests")]
    return [manifest for folder in folders for manifest in folder.glob("*/*/*/*")]


def _layer_file(manifest: Path, kind: str) -> Path | None:
    """Return the file that holds a manifest's first layer of a kind, such as `model` or `params`."""
    try:
        for layer in json.loads(manifest.read_bytes())["layers"] or []:
            if layer["mediaType"] == f"application/vnd.ollama.image.{kind}":
                digest = re.fullmatch("sha256[:-]([0-9a-f]{64})", layer["digest"])
                if digest is None:
                    raise ValueError("a layer's digest is not a SHA-256")
                store = manifest.parents[4]
                return store / "blobs" / f"sha256-{digest[1]}"
    except _READING_ERRORS as error:
        raise TokenloupeError(f"cannot read Ollama's manifest {manifest}: {error}") from error
    return None
