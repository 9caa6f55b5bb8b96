"""Each check of the audit fails when its fault is planted in a scaffolded assignment."""

import json
import re
import zipfile

import pytest

from heldout.authoring.audit import audit_assignment
from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.scaffold import scaffold
from heldout.course.current import read_suite
from heldout.errors import UserError
from tests.authoring.notebooks import run
from tests.grading.homework import authored
from tests.support import edit, find_leaks, small_assignment

RIGHT = "np.sort(x)[cut : len(x) - cut].mean()"
ALL = "np.sort(x)[cut : len(x) - cut]"


@pytest.fixture
def folder(tmp_path):
    return small_assignment(tmp_path / "course")


def append(path, text):
    path.write_text(f"{path.read_text()}\n\n{text}\n")


def add_variant(folder, kind, expression, name="planted"):
    hint = ', "A hint."' if kind == "mistake" else ""
    code = f'@{kind}("trimmed_mean"{hint})\ndef {name}(x, cut):\n    return {expression}'
    append(folder.path / f"{kind}s.py", code)


def add_group(folder, body, decorator="cases()"):
    group = f'@trimmed.{decorator}\ndef planted(rng):\n    """is planted"""\n    {body}'
    append(folder.path / "tasks.py", group)


def problems(folder, check, mutants=False, seeds=0):
    """What the audit says after refreezing. Only `check` may have anything to say."""
    assert run(folder.course.root, "tables").exit_code == 0
    found = audit_assignment(folder, mutants=mutants, seeds=seeds).problems
    assert {name for name, _ in found} <= {check}, found
    return "\n".join(text for _, text in found)


def advice(folder):
    """Of an audit that passes."""
    assert run(folder.course.root, "tables").exit_code == 0
    found = audit_assignment(folder, mutants=False, seeds=0)
    assert not found.problems
    return "\n".join(found.advice)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (f"{RIGHT} + 1e-3", "planted fails case 1 of the examples: wrong value"),
        (f"{RIGHT} * (1 + 5e-7)", "planted is only 2.0 times inside the tolerance"),
        (f"globals()['_mean']({ALL})", "planted fails case 1 of the examples: raised KeyError"),
    ],
)
def test_right_code_must_pass_alone_and_with_room(folder, expression, message):
    append(folder.path / "alternatives.py", "_mean = np.mean")
    add_variant(folder, "alternative", expression)
    assert message in problems(folder, "right code")


def test_right_code_must_be_well_inside_the_cpu_limit(folder, monkeypatch):
    monkeypatch.setattr("heldout.authoring.audit.audited.Audited.seconds", 1.0)
    spin = "def _spin():\n    end = time.process_time() + 0.15\n"
    spin += "    while time.process_time() < end:\n        pass\n    return 0"
    append(folder.path / "alternatives.py", f"import time\n{spin}")
    add_variant(folder, "alternative", f"{RIGHT} + (_spin() if len(x) == 25 else 0)")
    assert "times inside the CPU limit" in problems(folder, "right code")


def test_a_copy_of_the_reference_is_no_alternative(folder):
    (folder.path / "alternatives.py").write_text("from heldout.course import alternative")
    add_variant(folder, "alternative", f"float(np.mean({ALL}))", "copied")
    add_variant(folder, "alternative", RIGHT)
    assert "its cases are fair; it has 1" in advice(folder)


def test_an_experiment_must_accept_lists(folder):
    edit(folder.reference, f"float(np.mean({ALL}))", f"np.array([{RIGHT}])")
    edit(folder.path / "lab.py", "trimmed_mean(x, cut)", "trimmed_mean(x, cut).item()")
    assert run(folder.course.root, "tables").exit_code == 0
    assert (
        "the reference returning lists fails case 1 of group 3"
        in run(folder.course.root, "audit").output
    )


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (f"{RIGHT} if len(x) < 100 else 0", "planted scores full marks"),
        (f"{RIGHT} if len(x) != 4 else 0", "planted scores full marks"),  # only an example fails
        ("x[cut : len(x) - cut].mean()", "planted can't be told from not_sorted"),
        ("x.trim(cut)", "planted raises on every case"),
    ],
)
def test_a_mistake_must_lose_points_and_be_diagnosed(folder, expression, message):
    add_variant(folder, "mistake", expression)
    assert message in problems(folder, "wrong code")


def test_three_mistakes_are_advised(folder):
    edit(folder.path / "mistakes.py", 'when cut is 0?")', 'when cut is 0?", "not_sorted")')
    assert "give students hints; it has 2" in advice(folder)


def test_a_surviving_mutant_of_a_helper_is_named_until_listed(folder):
    append(folder.reference, "def _size(x):\n    return len(x) if len(x) >= 0 else None")
    edit(folder.reference, "len(x) - cut]", "_size(x) - cut]")
    found = problems(folder, "mutants", mutants=True).splitlines()
    names = [line.partition("full marks for ")[2] for line in found]
    assert len(names) == 3
    assert any("len(x) > 0" in name and name.startswith('"_size: ') for name in names)
    append(folder.path / "equivalents.yaml", "\n".join(f"{n}: x is never empty." for n in names))
    assert not audit_assignment(folder, mutants=True, seeds=0).problems  # with the same tables
    edit(
        folder.reference, "len(x) if len(x) >= 0 else None", "(\n len(x)\n if len(x)>=0 else None)"
    )
    assert not problems(folder, "mutants", mutants=True)


def test_listed_mutants_must_exist_and_survive(folder):
    listed = '"trimmed_mean: a + b -> a - b": gone\n'
    listed += '"trimmed_mean: cut:len(x) - cut -> nothing": gone\n'
    listed += f'"trimmed_mean: np.mean({ALL}) -> np.sum({ALL})": wrong'
    append(folder.path / "equivalents.yaml", listed)
    found = problems(folder, "mutants", mutants=True)
    assert found.count("no longer exists") == 2
    assert found.count("is killed") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('format: 1\n"f: a -> b":', "needs a reason"),
        ("format: 1\nf: a -> b: why", "not valid YAML"),
        ("format: 2", "format: 1"),
        ("- a", "format: 1"),
    ],
)
def test_a_bad_list_of_equivalents_is_explained(folder, text, message):
    (folder.path / "equivalents.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        audit_assignment(folder, mutants=True, seeds=0)


@pytest.mark.parametrize(
    ("body", "shortcut"),
    [
        ("yield np.array([-7, 0, 7]), 0\n    yield np.array([1, 1, 1]), 1", "its argument cut"),
        ("yield np.array([4, 1, 1]), 0\n    yield np.array([6, 8]), 0", "looking up the public"),
    ],
)
def test_a_shortcut_may_earn_no_group(folder, body, shortcut):
    add_group(folder, body)
    found = problems(folder, "shortcuts")
    assert shortcut in found
    assert "earns the group 'is planted'" in found


def test_a_table_that_ignores_the_function_goes_to_a_constant(folder):
    edit(folder.path / "lab.py", "[trimmed_mean(x, cut) for x in readings]", "readings[cut]")
    assert "returning None earns the group 'reproduces" in problems(folder, "shortcuts")


def test_cases_that_are_fair_only_by_luck_fail_with_another_seed(folder):
    add_group(folder, "yield rng.normal(size=30 + rng.randint(10**3)), 1\n    yield np.ones(3), 1")
    assert run(folder.course.root, "tables").exit_code == 0
    size = len(read_suite(folder).tasks[0].groups[-1].cases[0].call.arguments["x"])
    add_variant(folder, "alternative", f"{RIGHT} + (len(x) >= 30 and len(x) != {size})")
    assert not problems(folder, "seeds")
    stored = folder.tables.read_bytes()
    assert "with seed 1, trimmed_mean: planted fails" in problems(folder, "seeds", seeds=1)
    assert folder.tables.read_bytes() == stored


def test_helpers_of_one_name_must_agree(folder):
    for kind, body in (("mistake", "np.median"), ("alternative", "np.mean")):
        append(folder.path / f"{kind}s.py", f"def _centre(x):\n    return {body}(x)")
        add_variant(folder, kind, f"_centre({ALL})")
    assert "_centre means different things" in problems(folder, "sources")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Answer: b", "Answer: d", "answer_median: its answer"),
        ("**Answer: b.**", "", "answer_median: its answer"),
        ("## trade_off", "## other", "no section '## trade_off'"),
    ],
)
def test_keys_and_model_answers_must_be_there(folder, old, new, message):
    edit(folder.answers, old, new)
    assert message in problems(folder, "sources")


def test_a_task_without_points_needs_no_variants(folder):
    edit(folder.path / "tasks.py", "points=4", "points=0")
    for file in ("mistakes.py", "alternatives.py"):
        (folder.path / file).write_text("")
    assert not problems(folder, None, mutants=True, seeds=1)


def test_renamed_solution_in_the_lab_leaks_before_it_is_built(folder):
    append(folder.path / "lab.py", "def f(v, k):\n    return np.mean(np.sort(v)[k:len(v)-k])")
    assert "lab.py, as built, holds code of trimmed_mean" in problems(folder, "leaks")


def test_another_assignments_solution_leaks_too(folder):
    lines = "def f({0}, y):\n    {1} = {0}.T @ {0}\n    {2} = {0}.T @ y / len(y)\n"
    lines += "    return np.linalg.solve({1}, {2}) * 2"
    folder.reference.with_name("other.py").write_text(lines.format("A", "gram", "moment"))
    append(folder.path / "notebook.md", f"```python\n{lines.format('X', 'G', 'b')}\n```")
    assert "holds code of f in solutions/other.py" in problems(folder, "leaks")


def test_the_same_shape_with_other_variables_is_no_leak(folder):
    append(folder.path / "lab.py", "def f(v, w, k):\n    return np.mean(np.sort(v)[k:len(w)-k])")
    assert not problems(folder, "leaks")


def test_a_starter_solved_on_disk_leaks(folder):
    fill = {"answer_median": "b", "trade_off": folder.answers.read_text().split("\n")[8]}
    solved = make_notebook(folder, read_suite(folder), fill)
    (folder.starter / "demo.ipynb").write_bytes(notebook_bytes(solved))
    found = problems(folder, "leaks")
    assert "demo.ipynb holds the key of answer_median" in found
    assert "demo.ipynb holds the model answer or rubric of trade_off" in found


def test_each_kind_of_secret_is_found_in_any_folder(folder, tmp_path):
    suite, release = read_suite(folder), tmp_path / "release"
    *cases, table = suite.tasks[0].hidden
    planted = {
        "suite.json": (folder.tables.read_text(), "a hidden case"),
        "packed.json": (json.dumps(cases[1].pack()), "a hidden case"),
        "test.py": (f"trimmed_mean({cases[1].call.arguments['x']!r}, 2)", "a hidden case"),
        "table.txt": (str(table.expected), "a hidden table"),
        "notes.md": (folder.answers.read_text(), "an answer key"),
        "key.json": ('{"answer_median": "B"}', "the key of answer_median"),
        "comment.py": (f"# m = np.mean(\n#   {ALL})", "code of trimmed_mean"),
        "wrong.py": ("np.mean(np.sort(a)[k:-k]) / 2 - 1", "code of planted"),
    }
    add_variant(folder, "mistake", "np.mean(np.sort(x)[cut:-cut]) / 2 - 1")
    (release / "deep").mkdir(parents=True)
    assert find_leaks(folder, suite, folder.starter) == []
    for name, (text, _) in planted.items():
        (release / "deep" / name).write_text(text)
    with zipfile.ZipFile(release / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder.reference, "inner.py")
    found = "\n".join(find_leaks(folder, suite, release))
    assert "all.zip/inner.py holds code of trimmed_mean" in found
    for name, (_, what) in planted.items():
        assert f"{name} holds {what}" in found


def test_further_folders_are_searched_and_must_exist(folder, tmp_path):
    found = audit_assignment(folder, mutants=False, seeds=0, released=[folder.reference.parent])
    assert {check for check, _ in found.problems} == {"leaks"}
    with pytest.raises(UserError, match="not a folder"):
        audit_assignment(folder, mutants=False, seeds=0, released=[tmp_path / "absent"])


def test_the_command_names_the_survivor_and_goes_on_past_stale_tables(folder):
    scaffold(folder.course, "another")
    append(folder.course.assignment("another").reference, "EDITED = 1")
    add_variant(folder, "mistake", RIGHT)
    run(folder.course.root, "tables", "demo")
    result = run(folder.course.root, "audit", "--quick")
    assert result.exit_code == 1
    assert "run: heldout tables another" in result.output
    assert "FAIL [wrong code] trimmed_mean: planted scores full marks" in result.output
    assert "not tried" in result.output


def test_corners_are_few_and_each_has_a_public_case(folder):
    tasks = folder.path / "tasks.py"
    edit(tasks, "@trimmed.cases()", '@trimmed.cases(corner="edges")')
    text = problems(folder, "corners")
    assert "20.0% of the automatic ones" in text and "'edges' needs a public case" in text
    edit(tasks, 'corner="edges"', 'weight=0.5, corner="edges"')
    edit(tasks, "np.array([4, 1, 1]), 0", 'np.array([4, 1, 1]), 0, corner="edges"')
    assert problems(folder, "corners") == ""
    add_variant(folder, "mistake", "np.mean(np.unique(x)[1:-1]) if len(x) == 6 else " + RIGHT)
    assert "planted loses only the corner 'edges'" in problems(folder, "corners")


def test_a_shortcut_may_not_earn_even_the_share_for_a_wrong_form(folder):
    add_group(folder, "yield np.array([1.0]), 0\n    yield np.array([2.0]), 0")
    assert "returning its argument x earns the group 'is planted'" in problems(folder, "shortcuts")


def test_a_hint_may_hold_no_code_of_the_solution(folder):
    edit(folder.path / "hints.md", "Order a copy,", f"Write `float(np.mean({ALL}))`. Order a copy,")
    assert "checks.json, as built, holds code of trimmed_mean" in problems(folder, "leaks")


def test_a_key_that_stands_out_by_its_length_is_advice_and_no_failure(folder):
    for option, advice in (
        ("M.", "by far the shortest"),
        ("Their median, as that is the one reading which is left in the middle.", "the longest"),
    ):
        text = (folder.path / "notebook.md").read_text()
        (folder.path / "notebook.md").write_text(re.sub(r"(?<=\(b\)\*\* ).*", option, text))
        result = run(folder.course.root, "audit", "--quick")
        assert result.exit_code == 0 and advice in result.output


def test_an_experiment_that_needs_a_missing_task_is_refused_by_name(folder):
    append(folder.path / "lab.py", "@plotted(plot_errors)\ndef other(median): ...")
    edit(folder.path / "notebook.md", '"error_by_cut"', '"other"')
    assert "the experiment other needs median" in problems(folder, "sources")


def test_a_cell_that_would_show_a_hint_unasked_is_refused(folder):
    edit(folder.path / "notebook.md", 'kit.experiment("error_by_cut"', 'kit.hint("trimmed_mean"')
    assert "a cell calls kit.hint" in problems(folder, "sources")


def test_a_cell_that_runs_no_experiment_is_found(folder):
    edit(folder.path / "notebook.md", '"error_by_cut"', '"errors"')
    assert "runs errors" in problems(folder, "sources")


def test_a_rubric_is_advised(folder):
    edit(folder.answers, "### Rubric", "")
    assert "trade_off has no '### Rubric'" in advice(folder)


def test_a_mistake_that_only_hidden_cases_catch_may_cost_half_at_most(folder):
    public = [case.call.arguments["x"].tolist() for case in read_suite(folder).tasks[0].examples]
    add_variant(folder, "mistake", f"{RIGHT} + (x.tolist() not in {public})")
    found = problems(folder, "public cases")
    assert '"planted" passes the public cases and then loses 100% of the points' in found
    append(folder.path / "tasks.py", "trimmed.example(np.array([4.0, 8.0, 15.0, 16.0]), 1)")
    assert problems(folder, "public cases") == ""


def test_a_mutant_that_only_hidden_cases_catch_may_cost_half_at_most(tmp_path):
    reference = 'def square(x):\n    """The square."""\n    return x**2\n'
    tasks = '''
square = Task("square", 1)
square.example(2)
@square.cases()
def others(rng):
    """squares"""
    yield from [(3,), (5,)]
ASSIGNMENT = Assignment([square])
'''
    folder = authored(tmp_path, reference, tasks).folder
    assert "return x ** 2 -> return x * 2" in problems(folder, "public cases", mutants=True)


@pytest.mark.parametrize(
    ("given", "leaks"),
    [
        ("y", True),
        ("np.append(1.0, y)", True),
        ("np.column_stack([np.arange(60), y])", True),
        ("{'labels': (y == 1).tolist()}", True),
        ("rng.permutation(y)", False),
    ],
)
def test_hidden_labels_may_not_be_among_any_arguments(tmp_path, given, leaks):
    reference = 'def guess(x):\n    """Guess."""\n    return 7\n'
    tasks = f'''
def fine(result, x, labels):
    """Anything."""
    return True
guess = Task("guess", 1, judge=fine)
guess.example(0, Hidden(labels=[]))
@guess.cases()
def both(rng):
    """guesses"""
    y = rng.randint(2, size=60)
    yield 1, Hidden(labels=y)
    yield {given}, Hidden(labels=[])
ASSIGNMENT = Assignment([guess])
'''
    found = audit_assignment(authored(tmp_path, reference, tasks).folder, mutants=False, seeds=0)
    said = "guess: the hidden 'labels' of the group 'guesses' is among the arguments"
    texts = [text for check, text in found.problems if check == "hidden labels"]
    assert texts == [f"{said} of a case of guess"] * leaks
