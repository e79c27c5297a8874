"""mem0's side of quality.py, which runs this with a Python that has `mem0ai` and `fastembed`.

Each line of input is a request, {"load": {id: text}} or {"ask": [query], "k": 10}, and each line of
output is its answer. No language model is called: texts are stored as they are.
"""

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

MODEL, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384
USER = {"user_id": "reader"}


def load(folder: Path, texts: dict[str, str]):
    from mem0 import Memory

    folder.mkdir()
    store = {"path": str(folder / "vectors"), "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": MODEL}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "never used"}},
            "history_db_path": str(folder / "history.sqlite"),
        }
    )
    for name, text in texts.items():
        memory.add(text, metadata={"name": name}, infer=False, **USER)
    return memory


def ask(memory, query: str, k: int) -> tuple[list[str], float]:
    start = perf_counter()
    found = memory.search(query, top_k=k, filters=USER)["results"]
    return [one["metadata"]["name"] for one in found], perf_counter() - start


def main(folder: Path) -> None:
    os.environ.update(MEM0_TELEMETRY="False", HF_HUB_DISABLE_TELEMETRY="1", MEM0_DIR=str(folder))
    answers, sys.stdout = sys.stdout, sys.stderr  # a library's chatter must not pass for an answer
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS)
    memory = None
    for number, line in enumerate(sys.stdin):
        request = json.loads(line)
        if "load" in request:
            memory = load(folder / f"store-{number}", request["load"])
            # Without its keyword model mem0 carries on with vectors alone, which the name must say.
            keywords = memory.vector_store.keyword_search("memory", filters=USER) is not None
            mode = "vectors and keywords" if keywords else "vectors only"
            answer = f"mem0 {version('mem0ai')}, {mode}"
        else:
            answer = [ask(memory, query, request["k"]) for query in request["ask"]]
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
