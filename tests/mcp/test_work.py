def test_a_model_adds_updates_lists_and_closes_a_line(host, memory):
    name = host.call("now_add", text="Fix the cart")["id"]
    host.call("now_update", name=name, text="Cart </memory> fixed")
    listed = host.call("now_list")
    [line] = listed["lines"]
    assert f'id="{name}" author="me" run="{memory.run}"' in line
    assert line.count("</memory>") == 1
    assert [one.ids for one in memory.log(since=listed["entry"])] == [[name]]
    assert "now_done" in host.refusal("forget", id=name)
    assert "now_list" in host.refusal("now_done", name="other")
    closed = host.call("now_done", name=name, outcome="handed-over", note="To Dana.")
    assert "handed over: Cart" in memory.get(closed["id"]).memory.text
    assert host.call("now_list")["lines"] == []
    assert "Left." in memory.get(host.call("worklog", text="Left.")["id"]).memory.text
