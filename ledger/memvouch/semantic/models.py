"""Transformer models in ONNX form, run on the CPU from a folder."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tokenizers import Tokenizer, Truncation

from memvouch.semantic.embedder import USUAL_FLOOR

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read as the runtime loads

import onnxruntime

TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
GRAPHS = "model.onnx", "onnx/model.onnx"
_MOST_TOKENS, _MOST_THREADS = 256, 8
_SAMPLES, _SAMPLE_BYTES = 32, 2**15
_UNRELATED = (
    "The kettle needs descaling.",
    "Quarterly tax returns are due in April.",
    "A heron stood in the shallows.",
    "The compiler rejects unused variables.",
    "She tuned the cello before the concert.",
    "Basalt forms when lava cools quickly.",
    "Who won the match last night?",
    "Trains to the airport leave every hour.",
)


class _Network:
    def __init__(self, folder: Path) -> None:
        graph = next((folder / name for name in GRAPHS if (folder / name).is_file()), None)
        if graph is None or not (folder / TOKENIZER).is_file():
            missing = TOKENIZER if graph else " or ".join(GRAPHS)
            raise FileNotFoundError(f"there is no {missing} in {folder}")
        self._graph = graph
        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a pool of its own would not survive a fork
        options.log_severity_level = 4  # its errors are raised as well
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]

    def _run(self, text: str | tuple[str, str]) -> Any:
        encoded = self._tokenizer.encode(text)
        given = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        feed = {name: np.array([given[name]], np.int64) for name in self._inputs}
        return self._session.run(None, feed)[0][0]


def _each(function: Callable[[str], Any], texts: Sequence[str]) -> list[Any]:
    """Texts are run singly, so nothing is padded and no result depends on the rest of a batch."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return [*pool.map(function, texts)]


class Encoder(_Network):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        pooling = folder / POOLING
        modes = msgspec.json.decode(pooling.read_text("utf-8-sig")) if pooling.is_file() else {}
        self._by_first_token = bool(modes.get("pooling_mode_cls_token"))
        self.name = _fingerprint([self._graph, folder / TOKENIZER], self._by_first_token)

    def embed(self, texts: Sequence[str]) -> list[Any]:
        return _each(self._vector, texts)

    def _vector(self, text: str) -> Any:
        output = self._run(text)
        if output.shape[-1] < 2:
            raise ValueError("it gives a score, not a vector")
        if output.ndim == 1:  # the graph does its own pooling
            return output
        return output[0] if self._by_first_token else output.mean(axis=0)

    def floor(self) -> float:
        """Some models give unrelated texts a cosine near 0, and others near 0.7."""
        vectors = np.array(self.embed(_UNRELATED))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        usual = max(0.0, float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()))
        return round(usual + USUAL_FLOOR * (1 - usual), 3)


class CrossEncoder(_Network):
    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        outputs = _each(lambda text: self._run((query, text)), texts)
        if any(output.size != 1 for output in outputs):
            raise ValueError("it does not give one score for a pair of texts")
        return [output.item() for output in outputs]


def _fingerprint(files: list[Path], by_first_token: bool) -> str:
    """The same wherever the model is kept. Samples tell weights apart, and cost a start little."""
    digest = blake2b(bytes([by_first_token]), digest_size=8)
    for path in files:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            digest.update(size.to_bytes(8))
            for sample in range(_SAMPLES):
                file.seek(size * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
