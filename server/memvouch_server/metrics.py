"""Prometheus metrics. No label holds anything that a caller chose."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memvouch.remote.host import Host


class Metrics:
    def __init__(self, host: Host) -> None:
        registry = self.registry = CollectorRegistry()
        self.requests = Counter(
            "memvouch_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "memvouch_request_seconds", "Time until a reply begins.", registry=registry
        )
        self.commits = Histogram(
            "memvouch_commit_groups",
            "Signed writes and reads that shared one commit.",
            buckets=[1, 4, 16, 64, 256, 1024],
            registry=registry,
        )
        entries = Gauge("memvouch_entries", "The size of the log.", registry=registry)
        entries.set_function(lambda: host.handle.log().size)


class Measuring:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "none")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, noting)
