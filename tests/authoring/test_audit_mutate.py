"""Making mutants, and running code that may never end."""

import numpy as np
import pytest

from heldout.authoring.audit.bounded import bounded_map
from heldout.authoring.audit.mutate import mutant_key, mutants

CODE = '''
def f(X: tuple[1], k) -> tuple[2]:
    """3 + 4"""
    if k < 0:
        raise ValueError(5)
    return np.abs(X.T).min(axis=1) * -k
'''


def test_operators_constants_comparisons_and_axes_are_changed_one_at_a_time():
    found = {mutant.name.partition(" -> ")[2]: mutant.code for mutant in mutants(CODE)}
    assert set(found) == {
        *("if k <= 0:", "if k > 0:", "if k < 1:", "if k < -1:"),
        *(f"np.abs(X.T).min(axis=1) {rest}" for rest in ("/ -k", "+ -k", "* k")),
        *(f"np.abs(X.T).{call}" for call in ("max(axis=1)", "min()", "min(axis=2)", "min(axis=0)")),
        *("X.T.min", "np.abs(X).min"),
    }
    assert len(set(found.values())) == len(found)
    assert all(("k < 0" in code) != name.startswith("if") for name, code in found.items())


def test_equal_lines_give_mutants_of_different_names():
    keys = [mutant_key(m.name) for m in mutants("def f(x):\n    x += 1\n    x += 1\n    return x")]
    assert len(keys) == len(set(keys)) == 6


def test_a_loop_in_c_or_a_grab_for_memory_costs_only_its_own_item():
    def grab():
        try:
            return np.empty(2**29).size
        except MemoryError:
            return "refused"

    jobs = [lambda: 1, lambda: sum(range(10**14)), grab, lambda: 4]
    assert bounded_map(lambda job: job(), jobs, 0.1) == [1, None, "refused", 4]


def test_an_error_in_the_work_itself_is_raised():
    with pytest.raises(ZeroDivisionError):
        bounded_map(lambda n: 1 / n, [1, 0], 1)
