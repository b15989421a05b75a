-- Format 1. Ids are UUIDs, so that studies can merge. Dates and times are ISO 8601, local, with the offset.

CREATE TABLE study (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    test TEXT NOT NULL,
    demo INTEGER NOT NULL,
    created_at TEXT NOT NULL
);

CREATE TABLE participants (
    id TEXT PRIMARY KEY,
    code TEXT NOT NULL UNIQUE COLLATE NOCASE,
    name TEXT NOT NULL,
    born TEXT NOT NULL,  -- a date, a year alone, or empty
    sex TEXT NOT NULL,
    education_years REAL,
    hand TEXT NOT NULL,
    research_consent INTEGER NOT NULL
);

CREATE TABLE visits (
    id TEXT PRIMARY KEY,
    participant_id TEXT NOT NULL REFERENCES participants,
    started_at TEXT NOT NULL,
    examiner TEXT NOT NULL,
    diagnosis TEXT
);
CREATE INDEX visits_by_participant ON visits (participant_id);

-- A copy of every sheet that was used, so that a block never depends on a file or on a later release.
CREATE TABLE sheets (
    id TEXT PRIMARY KEY,  -- the SHA-256 of the definition
    definition TEXT NOT NULL
);

CREATE TABLE blocks (
    id TEXT PRIMARY KEY,
    visit_id TEXT NOT NULL REFERENCES visits,
    sheet_id TEXT NOT NULL REFERENCES sheets,
    started_at TEXT NOT NULL,
    status TEXT NOT NULL,
    source TEXT NOT NULL,
    device TEXT NOT NULL,
    alignment TEXT,
    -- These times are on the samples' clock.
    awaits_signal INTEGER NOT NULL,
    signal_s REAL,
    end_s REAL,
    samples INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX blocks_by_visit ON blocks (visit_id);
CREATE INDEX blocks_recording ON blocks (status) WHERE status = 'recording';

CREATE TABLE chunks (
    block_id TEXT NOT NULL REFERENCES blocks,
    first_sample INTEGER NOT NULL,
    data BLOB NOT NULL,  -- an array of trailpen.drivers.pen.SAMPLE
    PRIMARY KEY (block_id, first_sample)
);
CREATE TRIGGER samples_never_change BEFORE UPDATE ON chunks
BEGIN
    SELECT RAISE(ABORT, 'raw samples are never changed');
END;

CREATE TABLE alignments (
    device_key TEXT PRIMARY KEY,
    alignment TEXT NOT NULL,
    tapped_at TEXT NOT NULL
);

-- Recomputed whenever the version differs.
CREATE TABLE features (
    block_id TEXT PRIMARY KEY REFERENCES blocks,
    version INTEGER NOT NULL,
    data TEXT NOT NULL
);

CREATE TABLE models (
    id TEXT PRIMARY KEY,
    trained_at TEXT NOT NULL,
    data BLOB NOT NULL
);

CREATE TABLE held_out (
    model_id TEXT NOT NULL REFERENCES models,
    visit_id TEXT NOT NULL REFERENCES visits,
    probabilities TEXT NOT NULL,
    PRIMARY KEY (model_id, visit_id)
);
