"""Seeded random call trees, with the times that a plain replay gives."""
import random
from collections import Counter

from support.scripted import scripted


class RandomRun:
    """Recursive calls on three threads. `spans` holds (thread, start, end, stack)."""

    def __init__(self, seed, sampled=False):
        self.random = random.Random(seed)
        self.spans, self.calls, self.lines = [], Counter(), []
        for thread in range(3):
            self.add_thread(thread, sampled)
        scripted("a.ppw", "\n".join(self.lines), chunk_events=16)

    def add_thread(self, thread, sampled):
        now, stack = 0, []
        self.lines.append("thread")
        for _ in range(120):
            later = now + self.random.randrange(1, 50)
            self.spans.append((thread, now, later, tuple(stack)))
            now, name = later, self.random.choice("abcde")
            if sampled and self.random.random() < 0.2:
                self.lines.append(f"{now} sample 20 0 {name} {self.random.choice('axy')}")
            elif stack and self.random.random() < 0.48:
                stack.pop()
                self.lines.append(f"{now} leave")
            else:
                stack.append(name)
                self.calls[name] += 1
                self.lines.append(f"{now} enter {name}@a.c:{self.random.randrange(1, 3)}")

    def times(self, start=0, end=10**9):
        own, total = Counter(), Counter()
        for _, first, last, stack in self.spans:
            spent = max(0, min(last, end) - max(first, start))
            own[stack[-1] if stack else "<thread>"] += spent
            total.update(dict.fromkeys(stack or ["<thread>"], spent))
        return {name: (own[name], spent) for name, spent in total.items() if spent}

    def thread_time(self, thread):
        return max(end for owner, _, end, _ in self.spans if owner == thread)
