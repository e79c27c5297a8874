from support.cli import answer, cli, refusal


def test_a_task_goes_from_now_to_the_worklog(ledger, monkeypatch):
    monkeypatch.chdir(ledger.parent)
    assert "Added now#cart" in cli("now", "add", "Fix the cart", "--name", "cart").out
    cli("now", "update", "cart", "Cart half fixed", "--run", "monday")
    [task] = answer("now", "list")["tasks"]
    assert cli("now", "list").out.splitlines()[1].split()[:3] == ["cart", "me", task["run"][:8]]
    assert "memvouch now done" in refusal("forget", "now#cart")["hint"]
    closed = answer("now", "done", "cart", "No time.", "--outcome", "aborted")
    assert "me: aborted: Cart half fixed - No time." in cli("get", closed["id"]).out
    assert cli("now", "list", "--peek").out == "0 tasks in flight\n"
    assert "me: Went home." in cli("get", answer("worklog", "Went home.")["id"]).out
