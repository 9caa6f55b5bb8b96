"""A model-written class of 100 with planted mistakes, each written in several styles."""

import random
from collections import defaultdict

from tests.support import heldout, json_lines, right_answers, submission, variants

HEADS = {
    "hoeffding_bound": "m, gamma",
    "sample_complexity": "k, gamma, delta",
    "erm_threshold": "x, y, ts",
    "sauer_bound": "n, d",
    "interval_labelings": "x",
}

# (task, mistake) to function bodies. The assignment does not know those named "novel".
PLANTED = {
    ("hoeffding_bound", "one_sided_bound"): [
        "return np.exp(-2 * m * gamma * gamma)",
        "return 1 / math.e ** (2 * gamma**2 * m)",
        "p = 1.0\n    for _ in range(m): p *= math.exp(-2 * gamma**2)\n    return p",
    ],
    ("hoeffding_bound", "capped_bound"): [
        "return np.clip(2 * np.exp(-2 * m * gamma**2), 0, 1)",
        "b = 2 * math.exp(-2 * m * gamma**2)\n    return 1 if b > 1 else b",
    ],
    ("hoeffding_bound", "novel: exponent doubled"): [
        "return 2 * math.exp(-4 * gamma**2 * m)",
        "return 2 * np.exp(-m * (2 * gamma) ** 2)",
        "return 2 * math.exp(-2 * gamma**2 * m) ** 2",
    ],
    ("sample_complexity", "rounded_down"): [
        "return math.log(2 * k / delta) // (2 * gamma**2)",
        "return np.floor((np.log(2 * k) - np.log(delta)) / 2 / gamma**2).astype(int)",
        "m = 0\n    while 2 * k * math.exp(-2 * gamma**2 * (m + 1)) > delta: m += 1\n    return m",
    ],
    ("sample_complexity", "novel: one too many"): [
        "return math.ceil(math.log(2 * k / delta) / (2 * gamma**2)) + 1",
        "return np.floor(np.log(2 * k / delta) / (2 * gamma**2)) + 2",
    ],
    ("erm_threshold", "last_of_ties"): [
        "return len(ts) - 1 - np.argmin(((x > ts[::-1, None]) != y).sum(1))",
        "return min(range(len(ts)), key=lambda i: (sum((x > ts[i]) != y), -i))",
    ],
    ("erm_threshold", "threshold_inclusive"): [
        "return np.argmax([np.mean(np.where(x < t, 0, 1) == y) for t in ts])",
        "return np.abs((x >= ts[:, None]) - y).sum(axis=1).argmin()",
    ],
    ("erm_threshold", "novel: most errors"): [
        "return np.argmax([np.sum((x > t) != y) for t in ts])",
        "return int(((x <= ts[:, None]) != y).mean(1).argmin())",
    ],
    ("sauer_bound", "last_term_missing"): [
        "return sum(math.comb(n, i) for i in range(d + 1)) - math.comb(n, d)",
        "total = 0\n    while d: d -= 1; total += math.comb(n, d)\n    return total",
    ],
    ("interval_labelings", "novel: thresholds only"): [
        "return {tuple(int(v >= a) for v in x) for a in [*x, np.inf]}",
        "return [x > a for a in [-np.inf, *x]]",
    ],
}


def test_one_mistake_is_one_group_and_no_right_answer_is_labelled(tmp_path):
    rng, planted = random.Random(0), {}
    (tmp_path / "class").mkdir()
    for student in (f"s{n:03}" for n in range(100)):
        answers = {}
        for task, head in HEADS.items():
            rights = [code for v, code in variants("alternatives").values() if v.task == task]
            answers[task] = rng.choice([right_answers()[task], *rights])
            if rng.random() < 0.3:
                key = planted[student, task] = rng.choice([k for k in PLANTED if k[0] == task])
                answers[task] = f"def {task}({head}):\n    {rng.choice(PLANTED[key])}"
        (tmp_path / "class" / f"{student}.ipynb").write_bytes(submission(**answers))

    found = defaultdict(set)
    for student, line in json_lines(
        heldout("grade", "hw3", "class", "--json", cwd=tmp_path)
    ).items():
        for task in line["tasks"]:
            found[planted.get((student, task["name"]))].add((task["mistake"], task["group"]))
    assert found.pop(None) == {(None, None)}
    assert found.keys() == PLANTED.keys()
    groups = set()
    for (_, name), labels in found.items():
        ((mistake, group),) = labels
        assert mistake == (None if name.startswith("novel") else name)
        groups.add(group)
    assert len(groups - {None}) == len(PLANTED)
