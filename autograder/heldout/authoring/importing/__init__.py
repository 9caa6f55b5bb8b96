"""Importing an nbgrader or Otter Assign assignment, with its tests as they are.

`from_nbgrader` and `from_otter` have the original tool make its release, and read it as a
`SourceAssignment`. `storing` writes that into a course, with the `packages` it needs. `proving`
runs the solved and the blank notebook, and freezes the tables.
"""
