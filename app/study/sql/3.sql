-- The scoring rules changed. A recorded block keeps what the earlier rules made of it, so that it can be listed
-- for review if that differs. It is '{}' where no score was stored, and NULL for blocks given under today's rules.
ALTER TABLE blocks ADD COLUMN earlier_score TEXT;
UPDATE blocks SET earlier_score = coalesce(
    (
        SELECT json_object('completion_s', completion_s, 'errors', summary ->> '$.errors', 'valid', valid)
        FROM outcomes JOIN measures USING (block_id) WHERE block_id = blocks.id
    ),
    '{}'
) WHERE setup NOT NULL;

DELETE FROM measures;
DELETE FROM outcomes;
ALTER TABLE outcomes ADD COLUMN needs_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN time_in_doubt INTEGER NOT NULL DEFAULT 0;
