-- What `heldout explain` has found. No score depends on it. As before, rows are only ever added.

-- One search for a repair of one function. `inputs` is a digest of the function, its cases, the
-- classmates' right code and the engine. `trusted` says that it ran uncontained. `body` is JSON,
-- and `null` if nothing was found.
CREATE TABLE searches (
    id INTEGER PRIMARY KEY,
    inputs TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX searches_by_inputs ON searches (inputs);

-- Which search explains a task that failed, in the runs that have this `code` and these `cases`.
CREATE TABLE explanations (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    code TEXT NOT NULL,
    cases TEXT NOT NULL,
    task TEXT NOT NULL,
    search INTEGER NOT NULL REFERENCES searches
);
CREATE INDEX explanations_by_assignment ON explanations (assignment);
