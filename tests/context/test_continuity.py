"""What one run learns reaches the next. The lessons and the tasks were written by a model."""

import random

import memvouch

LESSONS = {
    "lessons/migrations": (
        "Adding an index to the orders table locks it: migrate with CREATE INDEX CONCURRENTLY.",
        "write a migration that indexes orders by customer",
    ),
    "pitfalls/flaky": (
        "The checkout test is flaky because it reads the real clock; freeze time in it.",
        "find out why tests of the checkout keep failing",
    ),
    "lessons/webhooks": (
        "The payment provider delivers a webhook twice at times, so handlers must be idempotent.",
        "add a handler for refund webhooks",
    ),
    "pitfalls/images": (
        "Building the Docker image on Alpine breaks the PDF library; stay on Debian.",
        "make our docker images smaller",
    ),
    "lessons/translations": (
        "German translations overflow the navigation bar unless labels may wrap.",
        "translate the navigation into French",
    ),
}
SUBJECTS = ("orders", "customer", "checkout", "payment", "docker", "test", "refund", "navigation")
REMARKS = ("has a dashboard", "was renamed in spring", "has an owner", "is in the handbook")


def test_a_lesson_from_one_run_leads_the_next_runs_context_for_five_tasks(
    ledger, memory, operator, store, sections, wait
):
    for number, (memory_id, (lesson, _)) in enumerate(LESSONS.items()):
        memory.in_run(f"learning {number}").remember(lesson, id=memory_id)
    assert sections(memory.in_run("next").context())["The recent past"] == [*LESSONS]

    wait(days=30)
    rng = random.Random(1)
    noise = (f"The {rng.choice(SUBJECTS)} project {n} {rng.choice(REMARKS)}." for n in range(150))
    store(memory, {f"facts/{number}": text for number, text in enumerate(noise)})
    operator.agents.add("successor")
    for memory_id, (lesson, task) in LESSONS.items():
        with memvouch.open(ledger, agent="successor", run=task) as successor:
            pack = successor.context(task, budget=2000)
        assert sections(pack)["Relevant to the topic"][0] == memory_id, task
        assert lesson in pack.text
        assert memory_id in next(memory.log(since=pack.entry)).ids
