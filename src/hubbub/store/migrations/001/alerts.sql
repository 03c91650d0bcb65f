-- One row holds a notice and the alert's state after it, so that no crash can part the two.
-- It names its example signals but never quotes them, since they may be deleted.
CREATE TABLE IF NOT EXISTS alert_events (
    alert String,
    time DateTime64(6, 'UTC'),
    id String,
    event String CODEC(ZSTD(1)),
    destinations Array(String),
    -- The signals that this notice announced, so that an edit does not announce them again.
    matched Array(String) CODEC(ZSTD(1)) TTL toDateTime(time) + INTERVAL 7 DAY
) ENGINE = ReplacingMergeTree
ORDER BY (alert, time, id);

CREATE TABLE IF NOT EXISTS alert_deliveries (
    event String,
    destination String,
    attempts UInt32,
    -- delivered, retrying, failed or cancelled
    status LowCardinality(String),
    error String,
    time DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(attempts)
ORDER BY (event, destination);
