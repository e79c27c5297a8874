"""From a model's name to a folder. This is the only part of search that uses the network."""

import os
import re
from pathlib import Path

from memvouch.semantic.embedder import blaming, needing_the_extra
from memvouch.semantic.models import GRAPHS, POOLING, TOKENIZER
from memvouch.system.files import expand
from memvouch_protocol.errors import NotFound

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def folder_of(model: str) -> Path:
    if model and os.path.isdir(folder := expand(model)):  # noqa: PTH112 (Path's can raise)
        return folder.resolve()
    if not _HUB_NAME.fullmatch(model):
        raise NotFound(
            f"{model!r:.200} is neither a folder nor the name of a model.",
            "A name on Hugging Face has the form owner/model.",
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with needing_the_extra():
        from huggingface_hub import snapshot_download

    hint = f"Check the name and the network, or give a folder with {TOKENIZER} and {GRAPHS[0]}."
    with blaming(f"{model} from Hugging Face", hint):
        return Path(snapshot_download(model, allow_patterns=[TOKENIZER, POOLING, *GRAPHS]))
