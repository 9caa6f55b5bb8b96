"""Reading what an experiment finds, and comparing it with the course's answer keys."""

from tests.support import right_answers


def assert_key(assignment, question, **options):
    """Of the options, given as letter=whether it is true, only the key is true."""
    true = [letter for letter, holds in options.items() if holds]
    assert true == [right_answers(assignment)[question]]


def cell(table, row, column):
    return table[column][list(table.rows).index(row)]
