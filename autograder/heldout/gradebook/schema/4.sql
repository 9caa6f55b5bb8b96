-- Students are stored, and everything that a command writes belongs to one change.
-- migrations/gradebook_3.py fills these tables from the older ones. After that nothing reads
-- `decisions_3`, `saves`, `rosters`, `class_lists`, or the last two columns of `imports`.

ALTER TABLE decisions RENAME TO decisions_3;

-- One command, or one form of the marking app. `assignment` is where it was made. `kind` is
-- "edit", "undo", "export", "upgrade" or "follow". `summary` and `moved` say what it did in the
-- words of that time, and are filled in as it ends. `form` is a digest of the form, so that sending
-- it again changes nothing; `page` is where that was filled in, and `next` is where it led.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    kind TEXT NOT NULL,
    who TEXT NOT NULL,
    at TEXT NOT NULL,
    reason TEXT NOT NULL,
    undoes INTEGER REFERENCES changes,
    summary TEXT NOT NULL DEFAULT '',
    moved TEXT NOT NULL DEFAULT '[]',
    form TEXT UNIQUE,
    page TEXT NOT NULL DEFAULT '',
    next TEXT NOT NULL DEFAULT ''
);
CREATE INDEX changes_by_maker ON changes (who, assignment);
CREATE INDEX changes_that_undo ON changes (undoes) WHERE undoes IS NOT NULL;

-- What a change settled. It is in force until its change is undone. `assignment` is null if it
-- holds for the whole term. `action` is JSON, `kind` repeats its type, and `text` describes it.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL REFERENCES changes,
    assignment TEXT,
    kind TEXT NOT NULL,
    action TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX decisions_by_change ON decisions (change);
CREATE INDEX decisions_by_kind ON decisions (kind);
CREATE INDEX decisions_by_scope ON decisions (assignment);

-- Each student as a roster or a download first described them, in `assignment`. Decisions add the
-- rest. `unmatched` says that there was a roster then, and that they fitted nobody on it.
CREATE TABLE students (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    unmatched INTEGER NOT NULL,
    person TEXT NOT NULL
);

-- `change` is set on a grading that replaced another, and is undone with it. `answers` is a digest
-- of the written answers.
ALTER TABLE gradings ADD COLUMN change INTEGER REFERENCES changes;
ALTER TABLE gradings ADD COLUMN answers TEXT NOT NULL DEFAULT '';

-- The cache of grades, as the last change left them. These rows alone are replaced, and all of
-- them can be worked out again. `version` is a digest of the code that did so.
CREATE TABLE summaries (
    assignment TEXT NOT NULL,
    student INTEGER NOT NULL,
    version TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (assignment, student)
);

-- For a term in an nbgrader course: what each side had when the two were last brought together.
-- `body` is JSON, and is replaced. `name` is an assignment, "/students" or "/stamp".
CREATE TABLE nbgrader (name TEXT PRIMARY KEY, body TEXT NOT NULL);

-- An attempt that `heldout upload` set out to send. The row is added first, because a request that
-- gets no answer may still arrive. `destination` has Gradescope's course and assignment.
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY,
    attempt INTEGER NOT NULL REFERENCES attempts,
    destination TEXT NOT NULL,
    email TEXT NOT NULL,
    at TEXT NOT NULL
);

-- Gradescope's number for a submission that is an upload, as its reply or its export gave it.
CREATE TABLE upload_receipts (
    upload INTEGER NOT NULL REFERENCES uploads,
    number TEXT NOT NULL,
    PRIMARY KEY (upload, number)
);
