"""What a slip often leaves out around a part: a factor, a term, a call or an index."""

import ast
from collections.abc import Iterator

from heldout.insight.repair.lines import Part
from heldout.insight.repair.stock import Scope

Guess = tuple[str, float]  # new text for a part, and how unlikely it is

# What to put around a part, by what it holds.
_AROUND_NUMBERS = {
    "{} + 1": 1,
    "{} - 1": 1,
    "2 * {}": 1,
    "{} / 2": 1,
    "{} ** 2": 0.5,
    "-{}": 1,
    "abs({})": 1.5,
    "1 - {}": 2,
    "1 / {}": 2,
    "int({})": 2,
    "float({})": 3,
    "max(0, {})": 3,
}
_AROUND_REALS = {"np.sqrt({})": 1.5, "np.log({})": 3, "np.exp({})": 3, "math.ceil({})": 2.5}
_AROUND_ARRAYS = {
    "{}.T": 1,
    "{}.copy()": 1,
    "{}.astype(float)": 1.2,
    "{}[:, None]": 2,
    "{}.ravel()": 2,
    "np.mean({})": 2,
    "np.sum({})": 2,
    "np.max({})": 3,
    "np.diag({})": 3,
    "~{}": 2,
    "np.array({})": 2.5,
    "np.maximum(0, {})": 3,
    "np.sort({})": 3,
    "{0} - np.max({0})": 3,
    "{0} - np.mean({0})": 3,
    "{0} / np.sum({0})": 3,
}
_AROUND_SEQUENCES = {
    "len({})": 2,
    "list({})": 2,
    "{}[::-1]": 2,
    "{}[1:]": 2,
    "{}[:-1]": 2,
    "{}[:]": 1.9,
    "tuple({})": 2.5,
    "set({})": 3,
    "sorted({})": 3,
    "len({}) - 1": 3,
}
_AROUND_ANYTHING = {"{}[0]": 1.8, "{}[1]": 1.8, "{}[-1]": 3}
_AROUND_LOOPED = {"range({})": 1, "range(len({}))": 1, "enumerate({})": 1}


def wraps(part: Part, parent: Part, scope: Scope) -> Iterator[Guess]:
    """Yield `part` with each factor, term, call or index that suits the kind of value it holds."""
    node = part.node
    if isinstance(node, (ast.BoolOp, ast.Lambda, ast.Starred)) or part.text in ("None", "True"):
        return
    is_single = (
        part.text in scope.single or isinstance(node, ast.Constant) or part.text.startswith("len(")
    )
    is_list = part.text in scope.many and not scope.has_arrays
    is_list |= isinstance(node, (ast.List, ast.Tuple, ast.ListComp)) or "range(" in part.text[:6]
    arounds: dict[str, float] = {}
    lengths = [f"len({name})" for name in scope.names if name in scope.many][:3]
    if not is_list and (scope.has_arrays or not isinstance(node, ast.Compare)):
        arounds |= _AROUND_NUMBERS | (_AROUND_REALS if scope.has_reals else {})
        if scope.has_arrays and not is_single:  # an array is seldom off by one
            arounds |= {"{} + 1": 2.5, "{} - 1": 2.5, "{} ** 2": 1}
            arounds |= {f"{name} * {{}}": 2.2 for name in scope.names if name in scope.many}
        for factor in [name for name in scope.names if name not in scope.many] + lengths:
            for sign in "*/+-" if scope.has_reals else "+-":
                around = f"{factor} * {{}}" if sign == "*" else f"{{}} {sign} {factor}"
                arounds[around] = 1.7 if sign in "*/" else 3.2
    if scope.has_arrays and not is_list:
        for size in (f"{name}.shape[1]" for name in scope.tables):
            arounds |= {f"{{}} / {size}": 2.5, f"{{}} * {size}": 2.8}
        for size in [*lengths[:2], *(f"{name}.shape[1]" for name in scope.tables)]:
            arounds[f"{{}} / np.sqrt({size})"] = 2.8
    if not is_single and not isinstance(node, ast.Compare):
        for around, odds in (_AROUND_SEQUENCES | _AROUND_ANYTHING).items():
            arounds[around] = odds + scope.has_arrays
        arounds |= _AROUND_ARRAYS if scope.has_arrays else {}
        indexes = [name for name in scope.names if name not in scope.many]
        arounds |= {f"{{}}[{name}]": 2.5 for name in indexes}
    if not is_list:
        arounds |= {f"{name}[{{}}]": 2.5 for name in scope.names if name in scope.many}
    if not isinstance(parent.node, (ast.For, ast.Call)):
        arounds |= {"[{}]": 1.8, "({},)": 2.5}
    if isinstance(parent.node, (ast.For, ast.ListComp, ast.GeneratorExp)):
        arounds |= _AROUND_LOOPED
    # A constant is better changed than added to.
    extra = 1.5 * isinstance(node, ast.Constant)
    for around, odds in arounds.items():
        yield around.format(part.text if "({})" in around else part.operand), odds + extra
