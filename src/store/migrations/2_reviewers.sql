-- Format 2: named reviewers and their votes.

CREATE TABLE reviewers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    token_digest TEXT -- SHA-256; NULL once the token is revoked
) STRICT;
CREATE TABLE votes (
    key INTEGER PRIMARY KEY,
    node_key INTEGER NOT NULL,
    step INTEGER NOT NULL, -- the node's, or 0 if it had none yet
    reviewer INTEGER NOT NULL, -- 0 is the owner of the full token
    choice TEXT, -- target, other, maybe or skip; NULL withdraws the vote
    reason TEXT,
    note TEXT, -- NULL keeps the reviewer's previous note
    at INTEGER NOT NULL
) STRICT;
CREATE INDEX votes_by_node ON votes (node_key, reviewer);
