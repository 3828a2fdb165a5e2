-- A row for each digest. Times are Unix seconds, and `typed` is null if no person typed a prompt.
-- `lengths` has the number of words in each turn, four bytes each.
CREATE TABLE digests (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
    folder TEXT NOT NULL, repo TEXT NOT NULL, branch TEXT NOT NULL,
    started INTEGER NOT NULL, ended INTEGER NOT NULL, typed INTEGER, lengths BLOB NOT NULL
);
CREATE INDEX digests_by_session ON digests (session);
CREATE INDEX digests_by_end ON digests (ended);

-- A row for each turn. Its id is the digest's, with the turn's number in the low 16 bits.
CREATE VIRTUAL TABLE words USING fts5 (
    body, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#:./_-@'''"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);
