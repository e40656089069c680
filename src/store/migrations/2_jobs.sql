-- Format 2: analyses and comparisons, idempotency keys, and notifications.

-- AUTOINCREMENT keeps the id of a deleted job from being reused.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL, -- analysis or comparison
    request TEXT NOT NULL,
    created INTEGER NOT NULL, -- milliseconds since 1970
    state TEXT NOT NULL DEFAULT 'queued', -- queued (also while it runs), finished, failed or cancelled
    crash_count INTEGER NOT NULL DEFAULT 0, -- incremented while it runs
    seconds REAL,
    error TEXT,
    result TEXT,
    output_bytes INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The rows or trials of a finished job, as analysis/serialization.h writes them, in parts. The key is the job's id in
-- the high 32 bits and the part's number in the low ones.
CREATE TABLE job_outputs (key INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- The Idempotency-Key with which a session was created, and the SHA-256 of that request.
CREATE TABLE idempotency_keys (session INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, digest TEXT NOT NULL) STRICT;

-- The notification that a session has not delivered yet. A later one replaces it.
CREATE TABLE notifications (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL UNIQUE,
    target TEXT NOT NULL, -- the session's `notify`
    status TEXT NOT NULL,
    created INTEGER NOT NULL
) STRICT;
