"""Random message-passing runs, with a reference that is told which calls belong together."""
import random
from collections import Counter
from dataclasses import dataclass, field, replace

from support.mpi import ALL_TO_ALL, ALL_TO_ONE, BARRIER, ONE_TO_ALL, POST, RECEIVE, SCAN, SEND
from support.synchronising import call, complete, transfer, write_ranks

COLLECTIVES = {BARRIER: "wait_at_barrier", ALL_TO_ALL: "wait_at_collective",
               SCAN: "wait_at_collective", ONE_TO_ALL: "late_broadcast", ALL_TO_ONE: "early_reduce"}


@dataclass(eq=False)
class Step:
    """A call, or with `is_work` a function."""

    node: int
    name: str
    start: int
    end: int
    is_work: bool = False
    is_root: bool = False
    first: list = field(default_factory=list)
    last: list = field(default_factory=list)
    needs: list = field(default_factory=list)  # (pattern, step): it cannot end before that starts
    may_need: list = field(default_factory=list)  # those that count if they start meanwhile

    def causes(self):
        come = [step for step in self.may_need if step.start <= self.end]
        late = [step for step in come if step.start > self.start]
        return self.needs + [("late_receiver", step)
                             for step in (come if late and self.is_root else late)]

    def cause(self):
        return max(self.causes(), key=lambda cause: cause[1].start, default=None)

    def wait(self):
        return max(self.cause()[1].start - self.start, 0) if self.causes() else 0


class Simulation:
    def __init__(self, seed, rounds, longest):
        self.random = random.Random(seed)
        self.longest = longest
        self.nodes = range(self.random.randint(2, 6))
        self.steps = [[] for _ in self.nodes]
        self.groups = [list(self.nodes)] + [
            self.random.sample(self.nodes, self.random.randint(2, len(self.nodes)))
            for _ in range(2)]
        self.rounds = []  # the steps that belong together
        for _ in range(rounds):
            self.rounds.append([])
            self.random.choice([self.message, self.exchange, self.collective])()
        self.rounds.append([])
        for node in self.nodes:
            self.work(node)
        write_ranks(*([call(step.name, step.start, step.end, step.first, step.last)
                       for step in steps] for steps in self.steps),
                    head="".join(f"group g {' '.join(map(str, group))}\n"
                                 for group in self.groups[1:]), chunk_events=1000)

    def add(self, node, name, **fields):
        start = self.steps[node][-1].end if self.steps[node] else 0
        length = self.random.randint(0, self.longest // (1 if "is_work" in fields else 8))
        self.steps[node].append(Step(node, name, start, start + length, **fields))
        self.rounds[-1].append(self.steps[node][-1])
        return self.steps[node][-1]

    def work(self, node):
        self.add(node, self.random.choice("fgh"), is_work=True)

    def begin(self, node, name, **fields):
        self.work(node)
        return self.add(node, name, **fields)

    def hold(self, step, pattern, cause):
        step.needs.append((pattern, cause))
        step.end = max(step.end, cause.start + self.random.randint(0, self.longest // 8))

    def message(self):
        source, target = self.random.sample(self.nodes, 2)
        sent = self.begin(source, "Send", first=[transfer(SEND, target)])
        received = self.begin(target, "Recv", last=[transfer(RECEIVE, source)])
        self.hold(received, "late_sender", sent)
        sent.may_need.append(received)
        if self.random.random() < 0.3:
            sent.end = max(sent.end, received.start)

    def exchange(self):
        """Many messages share a channel, and their receives end in any order."""
        source, target = self.random.sample(self.nodes, 2)
        messages = []
        for request in range(1, self.random.randint(2, 7)):
            tag, group = self.random.randrange(2), self.random.randrange(2)
            messages.append((
                request, transfer(RECEIVE, source, tag, request, group),
                self.begin(target, "Irecv", first=[transfer(POST, 0, 0, request, group)]),
                self.begin(source, "Isend", first=[transfer(SEND, target, tag, request, group)])))
        self.random.shuffle(messages)
        sender = self.begin(source, "Wait")
        for place, (request, receipt, posted, sent) in enumerate(messages):
            if place == 0 or self.random.random() < 0.5:
                receiver = self.begin(target, "Wait")
            receiver.last.append(receipt)
            self.hold(receiver, "late_sender", sent)
            sender.last.append(complete(request))
            sender.may_need.append(posted)

    def collective(self):
        number, kind = self.random.randrange(3), self.random.choice(list(COLLECTIVES))
        group, request = self.groups[number], self.random.choice([0, 9])
        root = self.random.choice(group) if kind in (ONE_TO_ALL, ALL_TO_ONE) else -1
        arrivals = [self.begin(node, "Collective",
                               first=[f"collective {kind} {number} {root + 1} 8 8 {request}"])
                    for node in group]
        for place, arrival in enumerate(arrivals):
            node = arrival.node
            step = self.begin(node, "Wait", last=[complete(request)]) if request else arrival
            others = arrivals[:place] if kind == SCAN else arrivals
            if root not in (-1, node):
                others = [arrivals[group.index(root)]]
            if root != -1 and (node == root) == (kind == ONE_TO_ALL):
                step.may_need += others
                step.is_root = node == root
                continue
            for other in others:
                self.hold(step, COLLECTIVES[kind], other)

    def length(self, is_free=lambda step: False):
        """Of the run, if some steps took no time but their waits."""
        clocks, starts = [0 for _ in self.nodes], {}
        moments = [(time, is_end, step) for steps in self.steps for step in steps
                   for time, is_end in ((step.start, False), (step.end, True))]
        pending = [iter([moment for moment in moments if moment[2].node == node])
                   for node in self.nodes]
        heads = [next(each) for each in pending]
        while any(heads):
            for node in self.nodes:
                if not heads[node]:
                    continue
                _, is_end, step = heads[node]
                if not is_end:
                    starts[step] = clocks[node]
                elif all(cause in starts for _, cause in step.causes()):
                    clocks[node] = max([clocks[node]] + [starts[each] for _, each in step.causes()])
                    clocks[node] += 0 if is_free(step) else step.end - step.start - step.wait()
                else:
                    continue
                heads[node] = next(pending[node], None)
        return max(clocks)

    def bounds_of_waits(self):
        """A receiver that comes just as a send ends may have held it up, or not."""
        least, most = Counter(), Counter()
        for step in sum(self.steps, []):
            most[step.node, step.name] += step.wait()
            sure = replace(step, may_need=[each for each in step.may_need if each.start < step.end])
            least[step.node, step.name] += sure.wait()
        return least, most

    def path(self):
        times = Counter()
        step = max((steps[-1] for steps in self.steps), key=lambda step: step.end)
        while step:
            times[step.node, step.name] += step.end - step.start - step.wait()
            after = step.cause()[1] if step.wait() else step
            place = self.steps[after.node].index(after)
            step = self.steps[after.node][place - 1] if place else None
        return +times
