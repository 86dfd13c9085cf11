CREATE TABLE plans (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    proposed_at INTEGER NOT NULL, -- milliseconds since 1970
    open INTEGER NOT NULL DEFAULT 1, -- 0 once the app has nothing left to do for the plan
    summary TEXT NOT NULL, -- JSON, for lists
    seal BLOB, -- a keyed digest of the document
    document TEXT NOT NULL -- JSON: the whole plan
) STRICT;
CREATE INDEX plans_by_state ON plans (state);
CREATE INDEX plans_by_time ON plans (proposed_at);
CREATE INDEX open_plans ON plans (seq) WHERE open;

-- Every name by which a plan's targets can be asked for.
CREATE TABLE plan_targets (
    name TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (name, seq)
) STRICT, WITHOUT ROWID;

-- The app folds case and accents itself, in every script, before it indexes.
CREATE VIRTUAL TABLE plan_search USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'trigram case_sensitive 1'
);

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    plan TEXT,
    body TEXT NOT NULL, -- JSON
    keyed INTEGER NOT NULL, -- 0 if the keyring was closed when it was written
    mac BLOB NOT NULL
) STRICT;
CREATE INDEX audit_by_plan ON audit (plan) WHERE plan IS NOT NULL;

-- Small JSON documents: `settings` and `clock`.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
