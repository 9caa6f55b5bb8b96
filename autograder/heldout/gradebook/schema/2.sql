-- What the marking app keeps besides decisions. As before, rows are only ever added.

-- Each marker's personal link, as the SHA-256 of its secret. A marker's newest row is in force,
-- and one with no digest withdraws the link.
CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    marker TEXT NOT NULL,
    digest TEXT UNIQUE,
    at TEXT NOT NULL
);

-- Where the app has been served, so that a link can be printed whole.
CREATE TABLE addresses (id INTEGER PRIMARY KEY, url TEXT NOT NULL);

-- Each form that was saved. `form` is a digest of it, so that sending it again changes nothing.
-- `decisions` lists those that it made, which are undone together. `page` is where it was filled
-- in, `next` is where it led, and `undoes` is the save that it took back.
CREATE TABLE saves (
    id INTEGER PRIMARY KEY,
    form TEXT NOT NULL UNIQUE,
    marker TEXT NOT NULL,
    assignment TEXT NOT NULL,
    decisions TEXT NOT NULL,
    summary TEXT NOT NULL,
    page TEXT NOT NULL,
    next TEXT NOT NULL,
    undoes INTEGER REFERENCES saves
);
CREATE INDEX saves_by_marker ON saves (marker, assignment);
CREATE INDEX saves_by_undone ON saves (undoes);
