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


MODEL = """
import numpy as np
class Model:
    power = 1
    def __init__(self, scale=1): self.scale, self._rng = scale, np.random.RandomState(0)
    def fit(self, y):
        self.centre, self.fits = self._centre(np.asarray(y)) ** self.power, 1
        return self
    def _centre(self, y): return y.mean()
    def predict(self): return self.scale * self.centre
    @property
    def is_fitted(self): return hasattr(self, "centre")
    def __add__(self, other): return Model(self.scale + getattr(other, "scale", other))
    __radd__ = __add__
"""
BROKEN_MODEL = """
class Model:
    def __init__(self, scale=1, verbose=False): self.scale = scale
    def fit(self, y): raise NotImplementedError
    def predict(self): return 0
    def describe(self): return f"scale {self.scale}"
"""
HEIRS = """
import copy
class Median(Model):
    def __init__(self, scale):
        super().__init__(scale)
        self.log = []
    def _centre(self, y):
        self.log.append(self.scale)
        return np.median(y)
    def predict(self):
        self.log.append(super().predict())
        return self.log
class Squared(Model):
    power = 2
    def __init__(self): Model.__init__(self, scale=10)
class Both(Squared, Median): pass
def overriding():
    model = Median(2)
    before = model.is_fitted
    return before, model.fit([1, 2, 9]) is model, model.is_fitted, model.predict()
def constants():
    model = Squared().fit([1, 2, 9])
    other = copy.deepcopy(model)
    other.scale = -1
    return model.predict(), other.predict(), model.fits, isinstance(Both(), Model)
def operators():
    one = Model(1)
    return (one + Model(2)).scale, (5 + one).scale, one == one.fit([1]), one == 1, len({one, one})
"""
HEIR_CALLS = Calls([Call(name, {}) for name in ("overriding", "constants", "operators")])


def with_model(runner, statements, calls):
    program, stand_ins = Program(statements, ["Model"]), StandIns(MODEL, {"Model": {}})
    with Process(runner, program, stand_ins=stand_ins) as process:
        [outcomes] = process.call([calls], 5)
    return [outcome.message or outcome.value for outcome in outcomes]


def test_inheriting_from_a_stand_in_is_as_inheriting_from_the_reference(runner):
    with Process(runner, Program([MODEL, HEIRS])) as process:
        [right] = process.call([HEIR_CALLS], 5)
    assert [outcome.kind for outcome in right] == ["returned"] * 3
    for own in (BROKEN_MODEL, ""):
        assert with_model(runner, [own, HEIRS], HEIR_CALLS) == [each.value for each in right]


def test_a_subclass_keeps_what_only_the_students_base_has(runner):
    use = "class Loud(Model): pass\ndef use(): return Loud(3, verbose=True).describe()"
    assert with_model(runner, [BROKEN_MODEL, use], Calls([Call("use", {})])) == ["scale 3"]


def test_a_twin_runs_only_what_the_references_class_defines(runner):
    use = """
from heldout.runner.peer import ask
def use(name, arguments):
    return ask(".inherited", [ask(".twin", ["Model", {}, [], print], {}), name, *arguments], {})
"""
    asked = {"is_fitted": [], "__getattribute__": ["__class__"], "__reduce__": []}
    calls = Calls([Call("use", {"name": name, "arguments": asked[name]}) for name in asked])
    defined, *others = with_model(runner, [use], calls)
    assert defined is False
    assert all(message.startswith("raised Refused") for message in others)
