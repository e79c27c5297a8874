"""Adapters for agent frameworks. Each needs the extra of its name, and uses only `Client`."""

from memvouch.integrations.shelf import NeedsReview

__all__ = ["NeedsReview"]
