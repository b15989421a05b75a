-- Each file brings a study to its format from the one before, and a new study runs them all.
-- Ids are UUIDs, so that studies can merge. Dates and times are ISO 8601, local, with the offset.

CREATE TABLE study (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    settings TEXT NOT NULL,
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
    diagnosis TEXT,
    form INTEGER NOT NULL,
    conditions TEXT NOT NULL,
    note TEXT NOT NULL
);
CREATE INDEX visits_by_participant ON visits (participant_id);

-- A copy of every sheet that was used, so that a block never depends on a file or on a later release.
CREATE TABLE sheets (
    id TEXT PRIMARY KEY,  -- the SHA-256 of the definition
    definition TEXT NOT NULL
);

-- The site's own sheets, which take the place of the built-in ones.
CREATE TABLE own_sheets (
    role TEXT PRIMARY KEY,
    sheet_id TEXT NOT NULL REFERENCES sheets
);

CREATE TABLE blocks (
    id TEXT PRIMARY KEY,
    visit_id TEXT NOT NULL REFERENCES visits,
    sheet_id TEXT NOT NULL REFERENCES sheets,
    started_at TEXT NOT NULL,
    status TEXT NOT NULL,
    stop_reason TEXT,
    fault TEXT,
    -- A recorded block has a setup, and its timing once it has ended. A stopwatch block has typed counts.
    setup TEXT,
    timing TEXT,
    typed TEXT,
    limit_s REAL,
    -- These times are on the samples' clock.
    awaits_signal INTEGER NOT NULL,
    signal_s REAL,
    end_s REAL,
    actions TEXT NOT NULL DEFAULT '[]',  -- what the examiner did: a list of [time, kind]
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

-- Rows are only added. A block's latest review counts.
CREATE TABLE reviews (
    id TEXT PRIMARY KEY,
    block_id TEXT NOT NULL REFERENCES blocks,
    data TEXT NOT NULL
);
CREATE INDEX reviews_by_block ON reviews (block_id);

CREATE TABLE tablets (
    device_key TEXT PRIMARY KEY,
    alignment TEXT,
    threshold REAL NOT NULL DEFAULT 0
);
