-- The gradebook's first version. A later one is a new file beside this, which is never edited.
-- Rows are only ever added. Where several apply, the one with the highest id is in force.

-- Every file's bytes, compressed with zlib, once.
CREATE TABLE files (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);

-- Files that were handed in together. `content` is a digest of their bytes without their names.
CREATE TABLE submissions (id TEXT PRIMARY KEY, content TEXT NOT NULL, files TEXT NOT NULL);

-- A command that brought new attempts. `repeated` lists the known attempts that came with them.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    with_roster INTEGER NOT NULL,
    repeated TEXT NOT NULL
);

-- A submission, with whose it is said to be and when it was handed in. It has no submission if
-- it is an old result, or a student whom a download lists with nothing.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    submission TEXT REFERENCES submissions,
    handin TEXT NOT NULL,
    imported INTEGER NOT NULL REFERENCES imports
);
CREATE INDEX attempts_by_submission ON attempts (assignment, submission);

-- What was found in a submission. `reader` is a digest of the engine and the assignment's text.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    submission TEXT NOT NULL REFERENCES submissions,
    reader TEXT NOT NULL,
    status TEXT NOT NULL,
    code TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX readings_by_reader ON readings (reader, submission);

-- What some code did with some cases. `trusted` says that it ran uncontained.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL,
    cases TEXT NOT NULL,
    engine TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    status TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX runs_by_code ON runs (code, cases, engine);

-- An assignment's points and the author's words, each time that they changed. `functions`
-- has the names by which each assignment of the course is recognised.
CREATE TABLE editions (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    points TEXT NOT NULL,
    texts TEXT NOT NULL,
    functions TEXT NOT NULL
);

-- Results from before there was a gradebook, byte for byte.
CREATE TABLE old_results (id INTEGER PRIMARY KEY, body BLOB NOT NULL);

-- What an attempt's score is made from: a reading, a run and an edition, or else an old result.
-- The other columns repeat enough of those to list a class without opening them.
CREATE TABLE gradings (
    id INTEGER PRIMARY KEY,
    attempt INTEGER NOT NULL REFERENCES attempts,
    reading INTEGER REFERENCES readings,
    run INTEGER REFERENCES runs,
    edition INTEGER REFERENCES editions,
    old_result INTEGER REFERENCES old_results,
    status TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    code TEXT NOT NULL,
    blank INTEGER NOT NULL
);
CREATE INDEX gradings_by_attempt ON gradings (attempt);

-- `assignment` is null if it holds for the whole term. `last_attempt` is the newest attempt that
-- the person could have known of.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    assignment TEXT,
    action TEXT NOT NULL,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    reason TEXT NOT NULL,
    last_attempt INTEGER NOT NULL
);
CREATE INDEX decisions_by_assignment ON decisions (assignment);

-- Each roster as it was given, for which assignment, and the students that were read from it.
CREATE TABLE rosters (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL REFERENCES files,
    students TEXT NOT NULL
);

-- All rosters up to `roster`, joined for one assignment.
CREATE TABLE class_lists (
    assignment TEXT NOT NULL,
    roster INTEGER NOT NULL REFERENCES rosters,
    students TEXT NOT NULL,
    PRIMARY KEY (assignment, roster)
);

-- Where the course is, and a copy of its files for a machine that lacks it. `places` is an empty
-- list for the bundled course.
CREATE TABLE courses (id INTEGER PRIMARY KEY, places TEXT NOT NULL, files TEXT NOT NULL);
