-- Every fact that can be typed or imported gets a history. See history.py and facts.py.

CREATE TABLE history (
    subject TEXT NOT NULL,  -- the id of a participant, a visit or a block
    field TEXT NOT NULL,
    id TEXT NOT NULL,
    follows TEXT NOT NULL DEFAULT '[]',  -- the ids of all the changes that this one replaces
    old TEXT NOT NULL DEFAULT 'null',  -- JSON, as is new
    new TEXT NOT NULL DEFAULT 'null',
    account TEXT NOT NULL DEFAULT '',
    at TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    import_number INTEGER,  -- of this study's own imports only
    PRIMARY KEY (subject, field, id)
) WITHOUT ROWID;
CREATE INDEX withdrawals ON history (field) WHERE field IN ('consent', 'withdrawn');
CREATE INDEX moves ON history (field) WHERE field = 'participant' AND follows != '[]';

-- Facts for which two desks hold different values, and nobody has chosen.
CREATE TABLE disagreements (
    subject TEXT NOT NULL,
    field TEXT NOT NULL,
    PRIMARY KEY (subject, field)
) WITHOUT ROWID;

-- Other ids and random codes of a person who had two records.
CREATE TABLE aliases (
    alias TEXT PRIMARY KEY,
    participant_id TEXT NOT NULL REFERENCES participants ON DELETE CASCADE
);
CREATE INDEX aliases_by_participant ON aliases (participant_id);

CREATE TABLE imports (
    number INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    account TEXT NOT NULL,
    summary TEXT NOT NULL DEFAULT '{}',
    undone INTEGER NOT NULL DEFAULT 0
);

-- Typed names of groups, scores and medications that someone has confirmed may leave the study.
CREATE TABLE labels (
    label TEXT PRIMARY KEY
);

-- For a linked desk: the bundles in the shared folder that it wrote or merged, who and which visits are in
-- each, and what has changed since it last wrote.
ALTER TABLE study ADD COLUMN link TEXT;
CREATE TABLE link_bundles (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    is_own INTEGER NOT NULL,
    left_out TEXT NOT NULL,  -- a list of sentences
    log_id INTEGER NOT NULL  -- the study's last change at that time
);
CREATE TABLE link_contents (
    name TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (name, subject)
) WITHOUT ROWID;
CREATE TABLE link_unsent (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL
);
CREATE TRIGGER fact_unsent AFTER INSERT ON history WHEN (SELECT link FROM study) NOT NULL
BEGIN
    INSERT INTO link_unsent (subject) VALUES (new.subject);
END;
CREATE TRIGGER block_unsent AFTER INSERT ON blocks WHEN (SELECT link FROM study) NOT NULL
BEGIN
    INSERT INTO link_unsent (subject) VALUES (new.id);
END;
CREATE TRIGGER ending_unsent AFTER UPDATE OF status ON blocks WHEN (SELECT link FROM study) NOT NULL
BEGIN
    INSERT INTO link_unsent (subject) VALUES (new.id);
END;
CREATE TRIGGER erasure_unsent AFTER INSERT ON erased WHEN (SELECT link FROM study) NOT NULL
BEGIN
    INSERT INTO link_unsent (subject) VALUES (new.mark);
END;

-- The log's last entry when the clock was last found plausible, or was confirmed.
ALTER TABLE study ADD COLUMN clock_checked INTEGER NOT NULL DEFAULT 0;
UPDATE study SET clock_checked = (SELECT coalesce(max(id), 0) FROM log);

ALTER TABLE participants ADD COLUMN consent_date TEXT;  -- when it was given or withdrawn, if that is known
ALTER TABLE participants ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;  -- by undoing their import
ALTER TABLE participants ADD COLUMN coded INTEGER NOT NULL DEFAULT 0;  -- from a pseudonymised bundle
UPDATE participants SET coded = 1 WHERE code = pseudonym;

-- A model from a table knows people by their ID. It must still know them once that has changed.
CREATE TRIGGER id_changed AFTER UPDATE OF code ON participants WHEN old.code != new.code
BEGIN
    UPDATE OR IGNORE held_out SET member = old.id WHERE member = 'ID ' || lower(old.code);
END;

ALTER TABLE visits ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN astray INTEGER NOT NULL DEFAULT 0;  -- moved to someone whom this study lacks
CREATE VIEW standing_visits AS SELECT *, rowid AS place FROM visits WHERE NOT withdrawn AND NOT astray;
CREATE VIEW standing_participants AS SELECT * FROM participants
WHERE NOT withdrawn OR id IN (SELECT participant_id FROM standing_visits);

-- Changing every block would drop every stored measure, so the trigger rests meanwhile.
DROP TRIGGER block_changed;
DROP TRIGGER block_reviewed;
ALTER TABLE blocks ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE blocks ADD COLUMN place INTEGER NOT NULL DEFAULT 0;  -- among the visit's blocks, from 1
ALTER TABLE blocks ADD COLUMN review_id TEXT;  -- the review that counts
UPDATE blocks SET
    place = (SELECT count(*) FROM blocks AS other WHERE other.visit_id = blocks.visit_id AND other.rowid <= blocks.rowid),
    review_id = (SELECT id FROM reviews WHERE block_id = blocks.id ORDER BY rowid DESC LIMIT 1);
CREATE TRIGGER block_changed AFTER UPDATE ON blocks
BEGIN
    DELETE FROM outcomes WHERE block_id = new.id;
END;

INSERT INTO history (subject, field, id, follows, new, account, at, reason)
SELECT block_id, 'review', id,
    (SELECT json_group_array(id) FROM reviews AS other WHERE other.block_id = reviews.block_id AND other.rowid < reviews.rowid),
    json_quote(id), data ->> '$.reviewer', data ->> '$.reviewed_at', data ->> '$.reason'
FROM reviews;

-- Earlier formats cannot tell consent that was withdrawn from consent that was never asked for.
INSERT INTO history (subject, field, id)
SELECT id, 'consent', 'no consent' FROM participants WHERE NOT research_consent;

-- What was emptied on purpose is a change like any other.
INSERT OR IGNORE INTO history (subject, field, id)
SELECT visits.id, field, 'emptied' FROM cleared JOIN visits ON visits.id = visit_id
WHERE (field = 'diagnosis' AND diagnosis IS NULL) OR (field = 'conditions' AND conditions = '{}')
    OR (field = 'note' AND note = '');
INSERT OR IGNORE INTO history (subject, field, id)
SELECT visits.id, part.value, 'emptied' FROM cleared JOIN visits ON visits.id = visit_id,
    json_each('["group", "month", "depression", "apoe", "medications", "mmse"]') AS part
WHERE field = 'assessment' AND assessment = '{}';
DROP TRIGGER visit_field_cleared;
DROP TABLE cleared;

-- The hash of an erased person's ID is salted with the id of the study that erased them. Other marks have none.
ALTER TABLE erased ADD COLUMN salt TEXT;
UPDATE erased SET salt = (SELECT id FROM study) WHERE length(mark) = 64;
CREATE INDEX erased_by_salt ON erased (salt) WHERE salt NOT NULL;
