"""Grouping commits: all that arrives during one commit goes into the next."""

import asyncio
from itertools import islice

from memvouch.log.sequencer import Outcome
from memvouch.remote.host import Host
from memvouch.remote.wire import Submission
from memvouch_server.metrics import Metrics


class Committer:
    def __init__(self, host: Host, metrics: Metrics) -> None:
        self._host, self._metrics = host, metrics
        self._waiting: list[tuple[Submission, asyncio.Future[list[Outcome]]]] = []
        self._working: asyncio.Task[None] | None = None

    async def submit(self, submission: Submission) -> list[Outcome]:
        """It returns only once the commit is durable."""
        answer: asyncio.Future[list[Outcome]] = asyncio.get_running_loop().create_future()
        self._waiting.append((submission, answer))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await asyncio.shield(answer)

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            groups = [group for submission, _ in batch for group in submission.groups]
            self._metrics.commits.observe(len(groups))
            try:
                outcomes = iter(await asyncio.to_thread(self._host.submit, groups))
            except Exception as error:
                for _, answer in batch:
                    answer.set_exception(error)
            else:
                for submission, answer in batch:
                    answer.set_result(list(islice(outcomes, len(submission.groups))))
