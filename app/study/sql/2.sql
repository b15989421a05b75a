-- Measures and models of feature version 1 are of no use to a later one, and are made again.

DROP TABLE IF EXISTS held_out;
DROP TABLE IF EXISTS models;
DROP TABLE IF EXISTS measures;

ALTER TABLE study ADD COLUMN backup_place TEXT;
ALTER TABLE study ADD COLUMN frozen_norm TEXT;  -- for Z-scores
UPDATE study SET settings = json_set(settings, '$.norm', iif(settings ->> '$.test' = 'classic', 'tombaugh', 'site'));

ALTER TABLE participants ADD COLUMN pseudonym TEXT NOT NULL DEFAULT '';  -- random, for exports and the log
UPDATE participants SET pseudonym = 'P' || hex(randomblob(5));
ALTER TABLE visits ADD COLUMN assessment TEXT NOT NULL DEFAULT '{}';

DROP INDEX blocks_by_visit;
CREATE INDEX blocks_by_visit ON blocks (visit_id, id);

-- What is computed from a block. It is dropped when the block changes, and made again when next needed.
CREATE TABLE outcomes (
    block_id TEXT PRIMARY KEY REFERENCES blocks ON DELETE CASCADE,
    visit_id TEXT NOT NULL,
    version INTEGER NOT NULL,
    role TEXT NOT NULL,
    sheet TEXT NOT NULL,
    tablet TEXT,
    simulated INTEGER NOT NULL,
    valid INTEGER NOT NULL,
    completion_s REAL,
    limit_s REAL
);
CREATE INDEX outcomes_by_visit ON outcomes (visit_id, block_id, version);
CREATE TABLE measures (
    block_id TEXT PRIMARY KEY REFERENCES outcomes ON DELETE CASCADE,
    summary TEXT NOT NULL,
    features TEXT,
    figure BLOB
);
CREATE TRIGGER block_changed AFTER UPDATE ON blocks
BEGIN
    DELETE FROM outcomes WHERE block_id = new.id;
END;
CREATE TRIGGER block_reviewed AFTER INSERT ON reviews
BEGIN
    DELETE FROM outcomes WHERE block_id = new.block_id;
END;

CREATE TABLE models (
    id TEXT PRIMARY KEY,
    card TEXT NOT NULL,
    data BLOB NOT NULL
);
-- The same model trained without each fold, and the fold of everyone in it. These never leave the study.
CREATE TABLE fold_models (
    model_id TEXT NOT NULL REFERENCES models ON DELETE CASCADE,
    fold INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (model_id, fold)
);
CREATE TABLE held_out (
    model_id TEXT NOT NULL REFERENCES models ON DELETE CASCADE,
    member TEXT NOT NULL,
    fold INTEGER NOT NULL,
    PRIMARY KEY (model_id, member)
);

CREATE UNIQUE INDEX participants_by_pseudonym ON participants (pseudonym);

CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    roles TEXT NOT NULL
);

CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    user TEXT NOT NULL,
    action TEXT NOT NULL,
    code TEXT,  -- a participant's pseudonym
    changes INTEGER NOT NULL
);
CREATE TRIGGER log_never_changes BEFORE UPDATE ON log
BEGIN
    SELECT RAISE(ABORT, 'the log is only added to');
END;
CREATE TRIGGER log_never_shrinks BEFORE DELETE ON log
BEGIN
    SELECT RAISE(ABORT, 'the log is only added to');
END;

-- The ids of erased participants and visits, and hashes of their IDs, so that no bundle brings them back.
CREATE TABLE erased (
    mark TEXT PRIMARY KEY,
    erased_at TEXT NOT NULL
);

CREATE TABLE backups (
    path TEXT PRIMARY KEY,
    made_at TEXT NOT NULL,
    log_id INTEGER NOT NULL
);

-- A visit's fields that were emptied on purpose, so that no bundle fills them in again.
CREATE TABLE cleared (
    visit_id TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    field TEXT NOT NULL
);
CREATE INDEX cleared_by_visit ON cleared (visit_id);
CREATE TRIGGER visit_field_cleared AFTER UPDATE ON visits
BEGIN
    INSERT INTO cleared SELECT new.id, 'diagnosis' WHERE old.diagnosis NOT NULL AND new.diagnosis IS NULL;
    INSERT INTO cleared SELECT new.id, 'conditions' WHERE old.conditions != '{}' AND new.conditions = '{}';
    INSERT INTO cleared SELECT new.id, 'note' WHERE old.note != '' AND new.note = '';
    INSERT INTO cleared SELECT new.id, 'assessment' WHERE old.assessment != '{}' AND new.assessment = '{}';
END;
