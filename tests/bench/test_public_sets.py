import json
from statistics import fmean


def test_default_search_holds_its_targets_on_both_public_sets(memory, public_data, tmp_path):
    folder, file = public_data / "recall", tmp_path / "conversation.json"
    notes = memory.bench(folder / "agent-memory-eval.json", k=5, gate={"recall": 0.98, "mrr": 0.97})
    assert (len(notes.outcomes), notes.below_gate) == (28, {})

    results = []
    for talk in json.loads((folder / "locomo-dev.json").read_bytes()):
        queries = [{"query": q["question"], "relevant": q["evidence"]} for q in talk["questions"]]
        file.write_text(json.dumps({"documents": talk["turns"], "queries": queries}))
        results.append(memory.bench(file, k=10))
    counts = [len(one.outcomes) for one in results]
    assert sum(counts) == 760
    assert fmean([one.metrics["recall"].mean for one in results], counts) >= 0.76
    assert fmean([one.metrics["mrr"].mean for one in results], counts) >= 0.52
