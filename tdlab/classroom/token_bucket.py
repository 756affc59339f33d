"""A token bucket, which limits the rate of wrong join codes and of a student's input."""

import asyncio
from time import monotonic


class TokenBucket:
    """An allowance that starts full and refills at a steady rate.

    Tasks that wait for a token hold `lock` meanwhile, so that they are served in order.
    """

    def __init__(self, capacity: float, tokens_per_second: float) -> None:
        self.capacity = capacity
        self.tokens_per_second = tokens_per_second
        self.lock = asyncio.Lock()
        self._tokens = capacity
        self._refilled_at = monotonic()

    @property
    def tokens(self) -> float:
        """The tokens that are available now, including those earned since they were last counted."""
        now = monotonic()
        earned = (now - self._refilled_at) * self.tokens_per_second
        self._tokens = min(self.capacity, self._tokens + earned)
        self._refilled_at = now
        return self._tokens

    @property
    def is_in_use(self) -> bool:
        """Whether the bucket is still refilling, or a task is waiting on it."""
        return self.tokens < self.capacity or self.lock.locked()

    def spend(self, tokens: float) -> None:
        self._tokens = self.tokens - tokens

    async def wait_for_token(self) -> None:
        """Sleep until a whole token is available, without spending it."""
        while self.tokens < 1:
            await asyncio.sleep((1 - self.tokens) / self.tokens_per_second)
