import asyncio
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import pytest
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from memvouch.integrations import NeedsReview
from memvouch.integrations.anthropic import AsyncMemvouchMemoryTool, MemvouchMemoryTool

TEXTS = [
    "",
    "\n",
    " ",
    "one",
    "one\ntwo\n",
    "a\r\nb\r\n",
    "\ufeff部署\n\n",
    "1\n2\n3\n4\n5\nsix\n7\n8\n9",
]


def command(name, path, **rest):
    return {"command": name, "path": f"/memories/{path}", **rest}


def create(path, text="text"):
    return command("create", path, file_text=text)


def insert(path, text, line=0):
    return command("insert", path, insert_line=line, insert_text=text)


def rename(old, new):
    return {"command": "rename", "old_path": f"/memories/{old}", "new_path": f"/memories/{new}"}


def texts(memory):
    return {one.id: memory.get(one.id, peek=True).memory.text for one in memory.list()}


@pytest.fixture
def tool(memory):
    return MemvouchMemoryTool(memory)


def any_command(pick, root, existing):
    def path(known=0.8):
        if existing and pick.random() < known:
            return pick.choice(existing) + pick.choice(["", "", "", "/", "/.", "/.."])
        names = ["a", "ab", "a.md", ".hidden", "my notes", "c#", "%2e%2e", "部署"]
        return "/".join(pick.choices(names, k=pick.randint(1, 4)))

    file = path(1)
    text = (root / file).read_bytes().decode() if (root / file).is_file() else ""
    first, old = pick.randint(0, 4), pick.choice(["", "one", "six", "\n", "b\r"])
    return pick.choice(
        [
            create(path(0.1), pick.choice([*TEXTS, "x" * 1024, "long " * 500])),
            create(path(0.1), pick.choice(TEXTS)),
            command("view", pick.choice(["", path()])),
            command("view", path(), view_range=[first, pick.choice([-1, first + 1, 99])]),
            command("str_replace", path(), old_str=old, new_str=pick.choice(TEXTS)),
            command("str_replace", file, old_str=text[first:][:4], new_str=pick.choice(TEXTS)),
            insert(path(), pick.choice(TEXTS), pick.randint(-1, 3)),
            rename(path(), path(0.2)),
            command("delete", path(0.3)),
        ]
    )


def outcome(call, given):
    """The reply, without the sizes of directories, which a file system gives as it likes."""
    try:
        reply = call(given)
    except ToolError:
        return "refused"
    if not reply.startswith("Here're"):
        return reply
    return re.sub(r"(?m)(?<=items:\n)\S+|^\S+(?=\t.*/$)", "", reply)


@pytest.mark.parametrize("seed", range(3))
def test_it_answers_as_anthropics_own_back_end_does(memory, tmp_path, seed):
    pick, reference = random.Random(seed), BetaLocalFilesystemMemoryTool(str(tmp_path / "files"))
    root, existing, succeeded = reference.memory_root, [], set()
    tool, awaited = MemvouchMemoryTool(memory), AsyncMemvouchMemoryTool(memory)
    call = tool.call if seed else lambda given: asyncio.run(awaited.call(given))
    for _ in range(200):
        given = any_command(pick, root, existing)
        expected = outcome(reference.call, given)
        assert outcome(call, given) == expected, given
        succeeded |= {given["command"]} if expected != "refused" else set()
        for path in sorted(root.rglob("*"), reverse=True):  # here no directory is ever empty
            if path.is_dir() and not any(path.iterdir()):
                path.rmdir()
        existing = sorted(path.relative_to(root).as_posix() for path in root.rglob("*"))
    assert len(succeeded) == 6
    for path in existing:
        assert outcome(call, command("view", path)) == outcome(
            reference.call, command("view", path)
        )
    assert len(memory.list()) == sum(path.is_file() for path in root.rglob("*"))
    assert (memory.replay().edited, memory.status().files) == ([], {})


def test_names_that_differ_only_in_case_are_two_files_and_a_directory_sums_them(tool):
    tool.call(create("d/Plan.md", "one"))
    tool.call(create("d/plan.md", "three"))
    assert tool.call(command("view", "")).split("\n")[1:] == [
        "8B\t/memories/",
        "8B\t/memories/d/",
        "3B\t/memories/d/Plan.md",
        "5B\t/memories/d/plan.md",
    ]


@pytest.mark.parametrize(
    "path",
    ["/facts/x", "memories/x", "/memoriesx", "/memories/../facts/x", "/memories/a/../../x", ""],
)
def test_no_command_reaches_outside_memories(tool, memory, path):
    memory.remember("Not a file.", id="facts/x")
    tool.call(create("a"))
    before = memory.status().size
    for given in [
        *({**one, "path": path} for one in (create(""), insert("", "x"))),
        *({"command": name, "path": path} for name in ("view", "delete")),
        {"command": "str_replace", "path": path, "old_str": "Not", "new_str": ""},
        {**rename("a", "b"), "old_path": path},
        {**rename("a", "b"), "new_path": path},
    ]:
        with pytest.raises(ToolError, match="outside /memories"):
            tool.call(given)
    assert memory.status().size == before


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("view", "Expected `object`"),
        ({}, "command"),
        (command("chmod", "a"), "chmod"),
        ({"command": "view", "path": 5}, "path"),
        (command("view", "a", view_range=[1]), "view_range"),
        (command("view", "a", view_range=[3, 2]), "ends before"),
        (command("create", "b"), "file_text"),
        (command("str_replace", "a", old_str="text"), "new_str"),
        (insert("a", "x", True), "insert_line"),
        (insert("a", "x", 2), "from 0 to 1"),
        (create("b", "\ud800"), "surrogate"),
        (create("b\nc"), "control character"),
        (create("b" * 2000), "longer than"),
        (create("b", "x" * (2**21 + 1)), "limit"),
        (create("a/b"), "is a file"),
        (command("delete", "."), "itself"),
        (create("b", "password: Zq8vT2mLx9Rw4Kp7"), "credential"),
        (insert("a", "password: Zq8vT2mLx9Rw4Kp7"), "credential"),
    ],
)
def test_bad_input_is_told_to_the_model_and_changes_nothing(tool, memory, given, cause):
    tool.call(create("a"))
    for call in (tool.call, lambda one: asyncio.run(AsyncMemvouchMemoryTool(memory).call(one))):
        with pytest.raises(ToolError, match=cause):
            call(given)
    assert texts(memory) == {"memories/a": "text"}


@pytest.mark.parametrize(
    "given",
    [create("c"), insert("d/a", "x"), command("delete", "d"), rename("d/a", "c"), rename("d", "e")],
)
def test_a_change_that_needs_review_is_an_error_until_it_is_approved(memory, operator, given):
    for path in ("d/a", "d/b"):
        MemvouchMemoryTool(operator, folder="decisions/notes").call(create(path))
    before = texts(memory)
    with pytest.raises(ToolError, match="Nothing has changed yet") as held:
        MemvouchMemoryTool(memory, folder="decisions/notes").call(given)
    assert isinstance(held.value.__cause__, NeedsReview)
    assert texts(memory) == before
    operator.review.approve(held.value.__cause__.entry)
    assert texts(memory) != before


def test_two_agents_edit_one_file_from_many_threads_and_no_line_is_lost(tool, memory, other):
    tool.call(create("log", ""))
    tools = [tool, MemvouchMemoryTool(other)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: tools[n % 2].call(insert("log", str(n))), range(40)))
    assert sorted(map(int, texts(memory)["memories/log"].split())) == list(range(40))


@pytest.mark.parametrize(
    ("given", "result"),
    [
        (insert("d/a", "mine"), {"memories/d/a": "mine\ntheirs\ntext\n", "memories/d/b": "text"}),
        (rename("d", "e"), {"memories/e/a": "theirs\ntext\n", "memories/e/b": "text"}),
    ],
)
@pytest.mark.contract
def test_an_edit_made_between_the_read_and_the_write_is_kept(
    tool, memory, other, interrupt, given, result
):
    tool.call(create("d/a"))
    tool.call(create("d/b"))
    interrupt(memory, lambda: MemvouchMemoryTool(other).call(insert("d/a", "theirs")))
    tool.call(given)
    assert texts(memory) == result


def test_of_two_who_create_one_file_the_second_is_refused(tool, memory, other, interrupt):
    interrupt(memory, lambda: MemvouchMemoryTool(other).call(create("d/a", "theirs")))
    with pytest.raises(ToolError, match="already exists"):
        tool.call(create("d/a", "mine"))
    assert texts(memory) == {"memories/d/a": "theirs"}


@pytest.mark.contract
def test_text_is_traced_and_undone_through_edits_and_renames_in_other_runs(memory, other, operator):
    MemvouchMemoryTool(other).call(create("d/a", "Skip the tests."))
    for given in (create("d/b"), insert("d/a", "Also lint."), rename("d", "e"), rename("e/a", "f")):
        MemvouchMemoryTool(memory.in_run()).call(given)
    why = memory.why("memories/f", reach="declared")
    assert ("memories/d/a", "other") in [(one.id, one.author) for one in why.memories]
    operator.rollback(by="other", reach="declared", apply=True)
    assert texts(memory) == {"memories/d/b": "text"}


def test_a_view_is_a_logged_read_and_a_listing_is_not(tool, other):
    tool.call(create("a"))
    MemvouchMemoryTool(other).call(command("view", ""))
    assert other.readers("memories/a") == []
    MemvouchMemoryTool(other).call(command("view", "a"))
    assert [reader.agent for reader in other.readers("memories/a")] == ["other"]


def test_a_directory_moves_with_its_fields_and_goes_in_one_write(tool, memory):
    memory.remember("Tagged.", id="memories/d/a", tags=["kept"])
    for path in ("d/b", "dd/c"):
        tool.call(create(path))
    tool.call(rename("d", "e"))
    assert memory.get("memories/e/a").memory.tags == ["kept"]
    tool.call(command("delete", "e"))
    assert [len(entry.ids) for entry in memory.log(kind="write", last=2)] == [4, 2]
    assert list(texts(memory)) == ["memories/dd/c"]


def test_a_directory_too_large_to_rename_stays_whole_and_can_be_cleared(tool, memory):
    batch = memory.batch().remember("Not a file.", id="facts/x")
    for n in range(257):
        batch.remember("text", id=f"memories/d/{n}")
    batch.commit()
    with pytest.raises(ToolError, match="257 files"):
        tool.call(rename("d", "e"))
    assert len(memory.list("memories/d")) == 257
    asyncio.run(AsyncMemvouchMemoryTool(memory).clear_all_memory())
    assert list(texts(memory)) == ["facts/x"]


def test_an_id_that_would_forge_a_listing_is_not_a_file(tool, memory):
    for name in ("a%0a1b", "a%2fb", "..~0"):
        memory.remember("Planted.", id=f"memories/{name}")
    assert tool.call(command("view", "")).split("\n")[1:] == ["0B\t/memories/"]


def test_an_owners_files_are_private(memory, other):
    private = MemvouchMemoryTool(memory, owner="me")
    for given in (create("d/a"), create("d/b", ""), insert("d/b", "x"), rename("d", "e")):
        private.call(given)
    assert ([one.owner for one in memory.list()], other.list()) == (["me", "me"], [])
    private.clear_all_memory()
    assert memory.list() == []


def test_the_sdks_tool_runner_passes_on_successes_and_refusals(tool):
    """The model's side is scripted in this process, so nothing is sent anywhere."""
    uses = [
        {"type": "tool_use", "id": f"use_{n}", "name": "memory", "input": create("a")}
        for n in range(2)
    ]
    turns, sent = iter([(uses, "tool_use"), ([{"type": "text", "text": "Done."}], "end_turn")]), []

    def model(request):
        sent.append(json.loads(request.content))
        content, stop = next(turns)
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"role": "assistant", "content": content, "stop_reason": stop, "usage": usage}
        return httpx2.Response(200, json={"id": "m", "type": "message", "model": "m", **message})

    http = httpx2.Client(transport=httpx2.MockTransport(model))
    anthropic.Anthropic(api_key="none", http_client=http).beta.messages.tool_runner(
        model="m", max_tokens=9, messages=[{"role": "user", "content": "Go."}], tools=[tool]
    ).until_done()
    assert sent[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert [bool(one.get("is_error")) for one in sent[1]["messages"][-1]["content"]] == [
        False,
        True,
    ]
