from heldout.runner.process import Calls, Process, Program, StandIns
from heldout.values.call import Call

REFERENCE = """
class Stack:
    def __init__(self): self._items, self.name = [], "s"
    def push(self, item, through=lambda item: item): self._items.append(through(item))
    def __len__(self): return len(self._items)
    def __iter__(self): return iter(self._items)
"""

STUDENT = """
from heldout.runner.peer import ask
class Stack: pass
def use():
    stack = Stack()
    stack.push(1), stack.push(2, through=lambda item: -item)
    stack.name = "t"
    return len(stack), list(stack), stack.name, isinstance(stack, Stack), hasattr(stack, "pop")
def pry(name):
    return ask(".", [Stack(), "getattr", name], {})
"""


def test_a_class_stands_in_with_its_public_attributes_only(runner):
    calls = [Call("use", {}), *(Call("pry", {"name": n}) for n in ("name", "_items", "__dict__"))]
    program, stand_ins = Program([STUDENT], ["Stack"]), StandIns(REFERENCE, {"Stack": {}})
    with Process(runner, program, stand_ins=stand_ins) as process:
        [[used, public, *private]] = process.call([Calls(calls)], 5)
    assert (used.value, public.value) == ((2, [1, -2], "t", True, False), "s")
    assert all(outcome.message.startswith("raised AttributeError") for outcome in private)
