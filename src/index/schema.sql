CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Every file of the work tree. One that is gone has no stamp, and stays until it is checked.
-- `checked` means that it was seen to match the commit that meta calls `checked_head`.
-- `ignorable` marks Markdown that an ignore rule matches, which is a memory only while git tracks it.
CREATE TABLE files (
    bucket INTEGER, path TEXT, stamp INTEGER, blob BLOB, checked INTEGER NOT NULL,
    ignorable INTEGER NOT NULL, PRIMARY KEY (bucket, path)
) WITHOUT ROWID;
CREATE INDEX files_ignorable ON files (path) WHERE ignorable = 1;
CREATE INDEX files_unchecked ON files (checked) WHERE checked = 0;
CREATE INDEX files_kept_copies ON files (path) WHERE instr(path, '.conflict-');

-- `content` is the key of its vectors. Times are Unix seconds.
-- `undated` is 1 while `created` is only the file's own time.
CREATE TABLE memories (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, slug TEXT NOT NULL, kind TEXT NOT NULL,
    domain TEXT NOT NULL, title TEXT NOT NULL, tags TEXT NOT NULL,
    created INTEGER NOT NULL, updated INTEGER, occurred INTEGER, archived INTEGER,
    undated INTEGER NOT NULL, conflicted INTEGER NOT NULL, broken INTEGER NOT NULL,
    trouble TEXT, trouble_line INTEGER, chars INTEGER NOT NULL, content INTEGER NOT NULL,
    agent TEXT,
    unreviewed INTEGER NOT NULL, states_slug INTEGER NOT NULL
);
CREATE INDEX memories_by_kind ON memories (kind, archived, domain);
-- With `chars` here, a search for the newest short memories reads no row of a long one.
CREATE INDEX memories_by_age ON memories (created, chars);
-- With these two, session start finds a domain's latest memories and the newest corrections without a sort.
CREATE INDEX memories_by_update ON memories (domain, archived, coalesce(updated, created));
CREATE INDEX memories_corrections ON memories (kind, archived, created) WHERE kind = 'correction';
-- This one gives rows in the table's order, which is quicker to read. Where two indexes tie, SQLite takes the later.
CREATE INDEX memories_by_domain ON memories (domain, archived);
CREATE INDEX memories_archived ON memories (id) WHERE archived IS NOT NULL;
CREATE INDEX memories_undated ON memories (id) WHERE undated = 1;
CREATE INDEX memories_conflicted ON memories (id) WHERE conflicted = 1;
CREATE INDEX memories_unreviewed ON memories (id) WHERE unreviewed = 1;
CREATE INDEX memories_troubled ON memories (id) WHERE trouble IS NOT NULL;

-- How many rows `memories` has, so that a hook need not count them. A filter reads `archived` as it does there.
CREATE TABLE counts (
    domain TEXT, kind TEXT, live INTEGER, number INTEGER NOT NULL, archived AS (nullif(live, 1)),
    PRIMARY KEY (domain, kind, live)
) WITHOUT ROWID;

-- The file's bytes, so that one query sees one state of the store.
CREATE TABLE texts (id INTEGER PRIMARY KEY, dates TEXT NOT NULL, bytes BLOB NOT NULL);

-- `key` is the hash of a name. Where several memories share one, the lowest `rank` wins.
CREATE TABLE names (key INTEGER, rank INTEGER, id INTEGER, PRIMARY KEY (key, rank, id)) WITHOUT ROWID;

-- `target` is the memory that `key` names now, if any. A link by path falls back on the file name.
CREATE TABLE edges (
    source INTEGER, rel TEXT, key INTEGER, fallback INTEGER, target INTEGER, name TEXT NOT NULL,
    PRIMARY KEY (source, rel, key)
) WITHOUT ROWID;
CREATE INDEX edges_by_key ON edges (key);
CREATE INDEX edges_by_fallback ON edges (fallback) WHERE fallback IS NOT NULL;
CREATE INDEX edges_by_target ON edges (target, rel);
-- Each row that is read asks whether its memory is superseded, and few are.
CREATE INDEX edges_superseding ON edges (target) WHERE rel = 'supersedes';

-- The keywords, paths, commands and flags that bring a memory, so that a hook need not parse them.
CREATE TABLE triggers (id INTEGER, key TEXT, value TEXT, PRIMARY KEY (id, key, value)) WITHOUT ROWID;

-- The code that a memory cites, and the paths that its text mentions. `path` is `at` without the symbol.
CREATE TABLE citations (id INTEGER, path TEXT, at TEXT, repo TEXT, hash TEXT, file TEXT, mention INTEGER);
CREATE INDEX citations_by_memory ON citations (id);
CREATE INDEX citations_by_path ON citations (path);
CREATE INDEX citations_hashed ON citations (path) WHERE hash IS NOT NULL;

-- The text arrives as terms already (words.rs), so the tokenizer only has to split at spaces.
CREATE VIRTUAL TABLE words USING fts5 (
    title, body, why, tags, recall, dates, content = '', columnsize = 0, tokenize = "ascii tokenchars '+#:./_-@'''"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);
