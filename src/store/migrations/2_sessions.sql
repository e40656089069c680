-- Format 2: records, decisions and actions are separate, and enumerations are stored by name.
--
-- A `key` has the session's id in its high 32 bits and a number in its low ones. A session's rows are therefore
-- adjacent, and a crawl only appends. A `node` is a node's number, and a `node_key` its key. Times are milliseconds
-- since 1970. docs/design.md describes each table.

ALTER TABLE nodes RENAME TO old_nodes;
ALTER TABLE steps RENAME TO old_steps;

CREATE TABLE nodes (
    key INTEGER PRIMARY KEY,
    parent INTEGER, -- of a merged node: its survivor
    depth INTEGER NOT NULL,
    state TEXT, -- prior, dropped or merged; other states are derived
    source INTEGER, -- index in the session's sources
    is_seed INTEGER NOT NULL,
    is_imported INTEGER NOT NULL,
    label TEXT, -- resolved from the decisions, while the node has no step
    id TEXT NOT NULL,
    seed_input TEXT,
    attrs TEXT, text TEXT, payload TEXT -- the preview, or the imported record
) STRICT;
CREATE TABLE steps (
    key INTEGER PRIMARY KEY,
    node INTEGER NOT NULL,
    node_id TEXT NOT NULL, -- a copy, so that a search reads only sequentially
    score REAL, match_score REAL,
    label TEXT, author TEXT, -- resolved from the decisions
    strategy TEXT, step_data BLOB,
    signature BLOB -- of the id and the record, for searches: see store/text_signature.h
) STRICT;
CREATE TABLE decisions (
    key INTEGER PRIMARY KEY,
    node_key INTEGER NOT NULL,
    author TEXT, -- judge, person, file or merge
    kind TEXT NOT NULL, -- label, skip, review, pending or draw
    label TEXT, score REAL,
    note TEXT, -- NULL keeps the previous note; the judge's is a JSON object with its reason
    event INTEGER,
    at INTEGER NOT NULL
) STRICT;
CREATE INDEX judgments ON decisions (node_key) WHERE author = 'judge' AND note NOT NULL;
CREATE INDEX reviewer_decisions ON decisions (key) WHERE author = 'person';
CREATE INDEX reviewer_decisions_by_node ON decisions (node_key) WHERE author != 'judge';
CREATE TABLE events (
    key INTEGER PRIMARY KEY, kind TEXT NOT NULL, node INTEGER NOT NULL, step INTEGER NOT NULL,
    label TEXT, author TEXT, at INTEGER NOT NULL, detail TEXT
) STRICT;
CREATE TABLE issues (
    key INTEGER PRIMARY KEY, kind TEXT NOT NULL,
    state TEXT NOT NULL, -- permanent, retryable or pending
    id TEXT NOT NULL, reason TEXT NOT NULL
) STRICT;
CREATE TABLE merges (
    key INTEGER PRIMARY KEY, copy INTEGER NOT NULL, survivor_key INTEGER NOT NULL, former_parent INTEGER,
    kind TEXT NOT NULL, -- duplicate, alias, prior or lookup
    state TEXT NOT NULL -- applied, possible or rejected
) STRICT;
CREATE INDEX applied_merges ON merges (survivor_key) WHERE state = 'applied';
CREATE TABLE origins (
    key INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, -- file, query or generated_query
    state TEXT NOT NULL, -- complete, queued, running or incomplete
    source INTEGER, name TEXT NOT NULL, step INTEGER NOT NULL, max_results INTEGER NOT NULL,
    hit_count INTEGER NOT NULL, at INTEGER NOT NULL
) STRICT;
CREATE TABLE origin_members (key INTEGER PRIMARY KEY, origin INTEGER NOT NULL, node_key INTEGER NOT NULL) STRICT;
CREATE INDEX origin_members_by_node ON origin_members (node_key);
CREATE TABLE plans (key INTEGER PRIMARY KEY, is_expanded INTEGER NOT NULL, lookup_mask INTEGER NOT NULL) STRICT;
CREATE TABLE embeddings (key INTEGER PRIMARY KEY, dimensions INTEGER NOT NULL, vectors BLOB NOT NULL) STRICT;
CREATE TABLE actions (
    key INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, -- expand or search
    source INTEGER NOT NULL, origin INTEGER NOT NULL,
    nodes BLOB, -- 32-bit numbers
    request TEXT NOT NULL
) STRICT;
CREATE TABLE runs (key INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT; -- empty until the first refresh
CREATE TABLE visits (
    key INTEGER PRIMARY KEY, checked_run INTEGER NOT NULL, changed_run INTEGER NOT NULL, change_count INTEGER NOT NULL,
    is_gone INTEGER NOT NULL, has_read_lists INTEGER NOT NULL
) STRICT;
CREATE TABLE checkpoints (session INTEGER PRIMARY KEY, state TEXT NOT NULL) STRICT;

ALTER TABLE progress RENAME COLUMN leased_requests TO reserved_requests;
ALTER TABLE progress RENAME COLUMN leased_credits TO reserved_credits;
ALTER TABLE progress ADD COLUMN reserved_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records RENAME COLUMN held TO payload;
ALTER TABLE records ADD COLUMN markdown TEXT;
ALTER TABLE memos RENAME TO source_states;
ALTER TABLE source_states ADD COLUMN source INTEGER NOT NULL DEFAULT 0;
ALTER TABLE replies RENAME TO responses;
ALTER TABLE responses RENAME COLUMN partial TO is_partial;

-- The rest converts the sessions of format 1, whose enumerations are indexes into the JSON arrays below.

INSERT INTO nodes
SELECT key, nullif(parent, -1), depth, '[null, null, null, null, "prior", "dropped", "merged"]' ->> state,
       iif(id GLOB 'prior label *', NULL, 0), seed, 0, '[null, "target", "other"]' ->> given, id, NULL, attrs, text, held
FROM old_nodes;

INSERT INTO steps
SELECT key, node, (SELECT id FROM nodes WHERE nodes.key = old_steps.key >> 32 << 32 | node), score, NULL,
       '[null, "target", "other"]' ->> iif(by_person, by_person, by_judge),
       CASE WHEN by_person THEN 'person' WHEN by_judge THEN 'judge' END, strategy, evidence, NULL
FROM old_steps;
UPDATE steps SET signature = (SELECT make_signature(node_id, attrs, text) FROM records WHERE records.key = steps.key);

INSERT INTO events
SELECT key, '["fetch", "label", "fail", "merge", "skip"]' ->> kind, node, step, '[null, "target", "other"]' ->> label,
       '[null, "judge", "person"]' ->> author, at, detail
FROM log;

-- Format 1 logged a reviewer's decisions, and kept only the latest state of all other labels.
CREATE TEMP TABLE logged_nodes AS SELECT DISTINCT key >> 32 << 32 | node AS node_key FROM log WHERE author = 2;
CREATE TEMP TABLE fetched_nodes AS SELECT key AS step_key, key >> 32 << 32 | node AS node_key, * FROM old_steps;
INSERT INTO decisions
SELECT node_key >> 32 << 32 | row_number() OVER (PARTITION BY node_key >> 32 ORDER BY phase, position),
       node_key, author, kind, '[null, "target", "other"]' ->> label, NULL, note, event,
       coalesce(at, (SELECT unixepoch(status ->> 'created') * 1000 FROM progress WHERE session = node_key >> 32), 0)
FROM (
    SELECT 1 AS phase, key AS position, key AS node_key, iif(seed, 'person', 'file') AS author, 'label' AS kind,
           given AS label, NULL AS note, NULL AS event, NULL AS at
    FROM old_nodes
    WHERE given AND key NOT IN (SELECT node_key FROM fetched_nodes) AND key NOT IN logged_nodes
    UNION ALL
    SELECT 2, step_key, node_key, 'judge', '["label", "review", "review", "pending", "label"]' ->> review, by_judge, NULL, NULL, NULL
    FROM fetched_nodes
    UNION ALL
    SELECT 3, step_key, node_key, NULL, 'draw', 0, NULL, NULL, NULL FROM fetched_nodes WHERE review = 4
    UNION ALL
    SELECT 4, step_key, node_key, iif(seed, 'person', 'merge'), 'label', by_person, NULL, NULL, NULL
    FROM fetched_nodes JOIN old_nodes ON old_nodes.key = node_key
    WHERE by_person AND node_key NOT IN logged_nodes
    UNION ALL
    SELECT 5, key, key >> 32 << 32 | node, 'person', iif(kind = 4, 'skip', 'label'), label, detail, key & 0xffffffff, at
    FROM log WHERE author = 2
);

INSERT OR IGNORE INTO plans SELECT key >> 32 << 32 | node, 1, 0 FROM links WHERE expanded;
DELETE FROM links WHERE links IS NULL;
ALTER TABLE links DROP COLUMN expanded;

-- A list that was cut short is owed, so that resuming the session requests it again.
INSERT INTO issues
SELECT key, '["missing", "failed", "skipped", "cut_short", "withheld"]' ->> kind,
       iif(kind = 1 OR (kind = 3 AND key >> 32 IN (SELECT key >> 32 FROM plans)), 'retryable', 'permanent'), id, reason
FROM notes;

-- Format 1 kept a paper's match keys among its aliases, after the character 31. A copy that matched when it was first
-- seen also became a mere alias. It gets a node here, so that its merge is listed and can be undone. A source's other
-- names for a paper have a scheme, as in "doi:".
CREATE TEMP TABLE copies AS
SELECT key AS alias_key, name, node AS survivor,
       (SELECT max(key) FROM nodes WHERE key BETWEEN aliases.key >> 32 << 32 AND aliases.key | 0xffffffff)
           + row_number() OVER (PARTITION BY key >> 32 ORDER BY key) AS node_key
FROM aliases
WHERE unicode(name) != 31 AND NOT instr(name, ':')
  AND key >> 32 IN (SELECT session FROM progress WHERE status ->> 'duplicates')
  AND key >> 32 << 32 | node IN (SELECT key >> 32 << 32 | node FROM aliases WHERE unicode(name) = 31 EXCEPT SELECT key FROM nodes WHERE state = 'prior')
  AND (key >> 32, name) NOT IN (SELECT key >> 32, id FROM nodes WHERE state = 'merged');
INSERT INTO nodes (key, parent, depth, state, source, is_seed, is_imported, id)
SELECT node_key, survivor, depth, 'merged', 0, 0, 0, name FROM copies JOIN old_nodes ON old_nodes.key = node_key >> 32 << 32 | survivor;
DELETE FROM aliases WHERE unicode(name) = 31 OR key IN (SELECT alias_key FROM copies);

INSERT INTO merges
SELECT copy.key >> 32 << 32 | row_number() OVER (PARTITION BY copy.key >> 32 ORDER BY copy.key), copy.key & 0xffffffff,
       survivor.key, iif(survivor.state IS 'merged', NULL, survivor.parent),
       iif(survivor.state IS 'prior' OR (copy.label NOT NULL AND NOT copy.is_seed), 'prior', 'duplicate'), 'applied'
FROM nodes AS copy JOIN nodes AS survivor ON survivor.key = copy.key >> 32 << 32 | copy.parent
WHERE copy.state = 'merged';

-- A session that failed before its first step simply starts again, as it did in format 1.
INSERT INTO checkpoints
SELECT session, json_object(
    'last_event', status -> 'last_event',
    'graph_targets', iif(status ->> 'recall_basis' = 'graph', status ->> '$.recall_counts.of', -1),
    'usage', json_array(json_object('requests', reserved_requests, 'credits', reserved_credits)),
    'paused', json(iif(status ->> 'state' = 'paused', 'true', 'false')),
    'error', status -> 'error',
    'error_kind', CASE WHEN status ->> 'state' != 'failed' OR NOT status ->> 'fetched' THEN NULL
                       WHEN status ->> 'error' LIKE '%allow-private%' THEN 'address'
                       WHEN status ->> 'error' LIKE '%webhook%' THEN 'judge'
                       ELSE 'credentials' END)
FROM progress;

UPDATE progress SET status = json_insert(status,
    '$.exhausted_budget', NULL, '$.retrying', 0, '$.retry_reason', NULL, '$.site', NULL, '$.imported', 0,
    '$.run', 1, '$.run_summary', NULL, '$.schedule', NULL, '$.next_run', NULL,
    '$.beyond_depth', 0, '$.possible_duplicates', 0, '$.merge_conflicts', 0,
    '$.error_kind', (SELECT state ->> 'error_kind' FROM checkpoints WHERE checkpoints.session = progress.session),
    '$.max_depth', (SELECT spec ->> 'max_depth' FROM sessions WHERE id = session),
    '$.incomplete_lists', (SELECT count(*) FROM issues WHERE key BETWEEN session << 32 AND session << 32 | 0xffffffff
                           AND kind = 'cut_short' AND state = 'retryable'),
    '$.sources', json_array(json_object('type', status ->> 'source', 'spent', status -> 'spent', 'waiting', NULL)));
-- A merged node no longer counts as seen.
UPDATE progress SET status = json_set(status, '$.seen',
    (SELECT count(*) FROM nodes WHERE key BETWEEN session << 32 AND session << 32 | 0xffffffff
     AND ifnull(state, '') NOT IN ('prior', 'merged')));
UPDATE progress SET status = json_set(status, '$.stop_reason', 'incomplete')
WHERE status ->> 'stop_reason' = 'exhausted' AND status ->> 'incomplete_lists';

-- Format 1 judged a page's whole body, and a session must keep one rule for all its pages.
UPDATE sessions SET spec = json_set(spec, '$.source', json_object('type', 'website')) WHERE spec ->> 'source' = 'website';
UPDATE sessions SET spec = json_set(spec, '$.source.content', 'body') WHERE spec ->> '$.source.type' = 'website';

DROP TABLE copies;
DROP TABLE fetched_nodes;
DROP TABLE logged_nodes;
DROP TABLE old_nodes;
DROP TABLE old_steps;
DROP TABLE log;
DROP TABLE notes;
