import random
import shutil

import pytest

import memvouch
from memvouch.sync import run

PAGE = "facts/ops.md"
DEPLOY = "## Deploy\n<!-- @id: deploy -->\nOn Mondays.\n"
BACKUP = "## Backup\n<!-- @id: backup -->\nEvery night.\n"


def actions(synced):
    return {edit.id: edit.action for file in synced.files for edit in file.edits}


def test_an_edit_is_shown_first_and_signed_only_when_applied(project):
    version = project.get("facts/ops#deploy", peek=True).memory.version
    project.edit("Mondays", "Tuesdays")
    assert project.states() == {PAGE: "edited"}
    [edit] = project.sync().files[0].edits
    assert edit.diff.endswith("-On Mondays.\n+On Tuesdays.")
    assert project.text("facts/ops#deploy") == "On Mondays."

    [file] = project.apply().files
    assert project.text("facts/ops#deploy") == "On Tuesdays."
    assert project.states() == {} and project.apply().files == []
    with memvouch.open(project.ledger) as memory:
        [change] = memory._handle.log().entry(file.entry).event.body.changes
    assert [carried.entry for carried in change.carries] == [version]


def test_new_files_and_sections_get_ids_and_a_removed_section_is_forgotten(project):
    project.save(f"## On call\nAsk Dana.\n\n{DEPLOY}")
    project.save("## One\nFirst.\n\n## Two\nSecond.\n", "Team/Rota.markdown")
    assert project.states() == {PAGE: "edited", "Team/Rota.markdown": "new"}
    assert actions(project.apply()) == {
        "facts/ops#on-call": "created",
        "facts/ops#backup": "forgotten",
        "Team/Rota#one": "created",
        "Team/Rota#two": "created",
    }
    assert project.read() == f"## On call\n<!-- @id: on-call -->\nAsk Dana.\n\n{DEPLOY}"
    assert "<!-- @id: two -->" in project.read("team/Rota.md")
    assert not project.file("Team/Rota.markdown").exists()
    assert project.states() == {}


def test_a_missing_file_comes_back(project):
    digest = project.digest()
    project.file().unlink()
    assert project.states() == {PAGE: "missing"}
    project.apply()
    assert (project.read(), project.digest()) == (f"{DEPLOY}\n{BACKUP}", digest)


def test_sections_can_be_put_in_another_order(project):
    project.save(f"{BACKUP}\n{DEPLOY}")
    project.remember("On Fridays.", id="facts/ops#deploy")
    assert list(actions(project.apply()).values()) == ["moved"]
    assert project.read() == f"{BACKUP}\n{DEPLOY}".replace("Mondays", "Fridays")


def test_an_edit_to_a_stale_copy_is_merged_where_other_memories_changed(project):
    project.remember("Obsolete.", id="facts/ops#old")
    typed = project.edit("Mondays", "Tuesdays")
    project.remember("Every hour.", id="facts/ops#backup")
    project.remember("Ask Dana.", id="facts/ops#pager")
    project.forget("facts/ops#old")
    project.replay()
    assert project.read() == typed
    assert actions(project.apply()) == {"facts/ops#deploy": "changed"}
    assert all(part in project.read() for part in ("Tuesdays", "Every hour", "Ask Dana"))
    assert "Obsolete" not in project.read()


@pytest.mark.parametrize(
    ("typed", "meanwhile"),
    [
        (DEPLOY.replace("Mon", "Tues"), lambda p: p.remember("Never.", id="facts/ops#deploy")),
        (DEPLOY.replace("Mon", "Tues"), lambda p: p.forget("facts/ops#deploy")),
        (
            DEPLOY.replace("Mon", "Tues"),
            lambda p: p.quarantine("facts/ops#deploy", agent="operator"),
        ),
        ("", lambda p: p.remember("Never.", id="facts/ops#deploy")),
    ],
)
def test_two_changes_to_one_memory_conflict_and_none_of_the_file_goes_in(project, typed, meanwhile):
    typed += "\n" + BACKUP.replace("night", "hour")
    project.save(typed)
    entry = meanwhile(project).entry
    assert project.states() == {PAGE: "conflicting"}
    [file] = project.apply().refused
    assert "facts/ops#deploy" in file.cause and f"entry {entry}" in file.cause
    assert (project.read(), project.text("facts/ops#backup")) == (typed, "Every night.")


def test_a_write_that_comes_between_planning_and_signing_is_not_reverted(project, monkeypatch):
    typed, sign = project.edit("Mondays", "Tuesdays"), run._Run.sign

    def sign_late(self, planned):
        project.remember("Never.", id="facts/ops#deploy")
        sign(self, planned)

    monkeypatch.setattr(run._Run, "sign", sign_late)
    assert [file.state for file in project.apply().files] == ["conflicting"]
    assert (project.read(), project.text("facts/ops#deploy")) == (typed, "Never.")


def test_saving_an_old_copy_over_the_file_is_called_a_revert(project):
    old = project.read()
    project.remember("Never.", id="facts/ops#deploy")
    project.save(old)
    assert actions(project.sync()) == {"facts/ops#deploy": "reverted"}


@pytest.mark.parametrize("give_up", [lambda p: p.file().unlink(), lambda p: p.edit("Tues", "Mon")])
def test_the_view_takes_over_a_file_that_is_deleted_or_put_back(project, give_up):
    project.edit("Mon", "Tues")
    project.remember("Never.", id="facts/ops#deploy")
    give_up(project)
    project.list()
    assert "Never." in project.read()


def test_an_edit_that_needs_review_stays_in_its_file_until_it_is_approved(project):
    path, typed = "decisions/db.md", "## Engine\nPostgres.\n\n## Cache\nNone.\n"
    project.save(typed, path)
    assert project.sync().files[0].review
    [file] = project.apply().files
    assert project.states() == {path: "waiting"}
    assert project.apply().files[0].entry == file.entry == project.status().size - 1
    project.remember("S3.", id="decisions/db#blobs", agent="operator")
    assert project.read(path) == typed

    with memvouch.open(project.ledger, agent="operator") as operator:
        operator.review.approve(file.entry)
    assert "<!-- @id: engine -->" in project.read(path) and "S3." in project.read(path)
    assert project.states() == {}


def test_a_rejected_edit_stays_in_its_file(project):
    project.save("Postgres.\n", "decisions/db.md")
    [file] = project.apply().files
    with memvouch.open(project.ledger, agent="operator") as operator:
        operator.review.reject(file.entry, "No.")
    assert project.states() == {"decisions/db.md": "new"}


def test_the_operator_signs_a_waiting_file_directly(project):
    project.save("Postgres.\n", "decisions/db.md")
    project.apply()
    project.apply(agent="operator")
    assert (project.text("decisions/db"), project.states()) == ("Postgres.", {})


def test_without_the_sidecar_nothing_is_forgotten_or_changed(project):
    project.remember("Old.", id="facts/behind")
    project.remember("Signed.", id="facts/edited")
    project.save("Typed.\n", "facts/edited.md")
    project.save(f"{DEPLOY}\n## Pager\nAsk Dana.\n")
    shutil.rmtree(project.ledger / "views")
    project.remember("New.", id="facts/behind")
    assert project.read("facts/behind.md") == "New.\n"
    [file] = project.apply().refused
    assert file.path == "facts/edited.md" and "no record" in file.cause
    assert project.read(file.path) == "Typed.\n"
    assert "Every night." in project.read() and "@id: pager" in project.read()


def test_a_hand_edit_to_another_page_does_not_hold_up_an_erasure(project):
    project.remember("Wrong.", id="facts/wrong")
    project.edit("Mondays", "Tuesdays")
    project.remember("Never.", id="facts/ops#deploy")
    assert project.erase("facts/wrong", apply=True, agent="operator").applied


def test_a_copy_of_the_files_fills_an_empty_ledger_to_the_same_digest(project, tmp_path):
    texts = ["Two\r\nlines", "```\n<<<<<<< a\n>>>>>>> b\n```", "## A\n\n## B", "```\nopen", "---"]
    with memvouch.open(project.ledger) as memory:
        for number, text in enumerate(texts):
            memory.remember(text, id=f"facts/What? {number}", title="A: b")
            memory.remember(text, id=f"facts/{'long' * 40}#{number}", tags=["x"])
    copy = type(project)(tmp_path / "copy" / ".memvouch")
    memvouch.init(copy.ledger, no_passphrase=True)
    shutil.copytree(project.file(""), copy.file(""), dirs_exist_ok=True)
    assert copy.apply().refused == []
    assert (copy.digest().digest, copy.states()) == (project.digest().digest, {})


def test_whatever_both_sides_do_to_different_sections_all_of_it_is_kept(ledger, memory):
    chance, file = random.Random(4), ledger / "memory" / PAGE
    expected = {f"s{number}": "Start." for number in range(5)}
    for name, text in expected.items():
        memory.remember(text, id=f"facts/ops#{name}", title=name)
    memory.sync(apply=True)
    for turn in range(25):
        mine, theirs = chance.sample(sorted(expected), 2)
        order = [line.split()[2] for line in file.read_text().splitlines() if "@id" in line]
        if chance.random() < 0.4:
            chance.shuffle(order)
        expected[mine] = f"Typed {turn}."
        if chance.random() < 0.3:
            order.remove(mine)
            del expected[mine]
        order.insert(chance.randrange(len(order)), f"n{turn}")
        expected[f"n{turn}"] = "New."
        file.write_text("\n".join(f"## {n}\n<!-- @id: {n} -->\n{expected[n]}\n" for n in order))
        expected[theirs] = f"Written {turn}."
        memory.remember(expected[theirs], id=f"facts/ops#{theirs}")
        assert memory.sync(apply=True).refused == []
        shown = [line for line in file.read_text().splitlines() if line and "@id" not in line]
        assert shown == [line for name in order for line in (f"## {name}", expected[name])]
        assert memory.status().files == {}


def test_an_edit_that_matches_a_version_the_file_never_showed_is_a_conflict(project):
    project.edit("Every night", "Every hour")
    for day in ("Tuesdays", "Fridays"):
        project.remember(f"On {day}.", id="facts/ops#deploy")
    edited = project.edit("Mondays", "Tuesdays")
    assert [file.state for file in project.apply().files] == ["conflicting"]
    assert project.read() == edited


def test_a_missing_file_is_a_deletion_only_on_request(project):
    project.file().unlink()
    assert set(actions(project.sync(forget_missing=True)).values()) == {"forgotten"}
    assert len(project.list()) == 2
    project.apply(forget_missing=True)
    assert (project.list(), project.states(), project.file().exists()) == ([], {}, False)


def test_a_missing_file_does_not_take_with_it_what_it_never_showed(project, monkeypatch):
    project.file().unlink()
    monkeypatch.setattr("memvouch.views.files.FileView.refresh", lambda *_, **__: [])
    project.remember("On Fridays.", id="facts/ops#deploy")
    assert "has changed since" in project.apply(forget_missing=True).refused[0].cause
    assert len(project.list()) == 2
