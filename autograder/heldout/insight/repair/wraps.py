"""What a slip often leaves out around a part: a factor, a term, a call or an index."""

import ast
from collections.abc import Iterator

from heldout.insight.repair.donor_pieces import Scope
from heldout.insight.repair.lines import Part

Guess = tuple[str, float]  # new text for a part, and its penalty

# Templates to put around a part, with their penalties, by the kind of value that it holds.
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
    """Yield `part` wrapped in each factor, term, call or index that suits it, with a penalty."""
    node = part.node
    if isinstance(node, (ast.BoolOp, ast.Lambda, ast.Starred)) or part.text in ("None", "True"):
        return
    is_scalar = (
        part.text in scope.scalars or isinstance(node, ast.Constant) or part.text.startswith("len(")
    )
    is_list = part.text in scope.collections and not scope.has_arrays
    is_list |= isinstance(node, (ast.List, ast.Tuple, ast.ListComp)) or "range(" in part.text[:6]
    templates: dict[str, float] = {}
    lengths = [f"len({name})" for name in scope.names if name in scope.collections][:3]
    if not is_list and (scope.has_arrays or not isinstance(node, ast.Compare)):
        templates |= _AROUND_NUMBERS | (_AROUND_REALS if scope.has_reals else {})
        if scope.has_arrays and not is_scalar:  # an array is seldom off by one
            templates |= {"{} + 1": 2.5, "{} - 1": 2.5, "{} ** 2": 1}
            templates |= {
                f"{name} * {{}}": 2.2 for name in scope.names if name in scope.collections
            }
        for factor in [name for name in scope.names if name not in scope.collections] + lengths:
            for sign in "*/+-" if scope.has_reals else "+-":
                template = f"{factor} * {{}}" if sign == "*" else f"{{}} {sign} {factor}"
                templates[template] = 1.7 if sign in "*/" else 3.2
    if scope.has_arrays and not is_list:
        for size in (f"{name}.shape[1]" for name in scope.matrices):
            templates |= {f"{{}} / {size}": 2.5, f"{{}} * {size}": 2.8}
        for size in [*lengths[:2], *(f"{name}.shape[1]" for name in scope.matrices)]:
            templates[f"{{}} / np.sqrt({size})"] = 2.8
    if not is_scalar and not isinstance(node, ast.Compare):
        for template, penalty in (_AROUND_SEQUENCES | _AROUND_ANYTHING).items():
            templates[template] = penalty + scope.has_arrays
        templates |= _AROUND_ARRAYS if scope.has_arrays else {}
        indexes = [name for name in scope.names if name not in scope.collections]
        templates |= {f"{{}}[{name}]": 2.5 for name in indexes}
    if not is_list:
        templates |= {f"{name}[{{}}]": 2.5 for name in scope.names if name in scope.collections}
    if not isinstance(parent.node, (ast.For, ast.Call)):
        templates |= {"[{}]": 1.8, "({},)": 2.5}
    if isinstance(parent.node, (ast.For, ast.ListComp, ast.GeneratorExp)):
        templates |= _AROUND_LOOPED
    # A constant is better changed than added to.
    extra = 1.5 * isinstance(node, ast.Constant)
    for template, penalty in templates.items():
        yield template.format(part.text if "({})" in template else part.operand), penalty + extra
