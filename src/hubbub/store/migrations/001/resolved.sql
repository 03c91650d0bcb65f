-- What depends on other documents. All but the master lists can be worked out again from the signals.

-- Every entity key that has been seen. Keys that could be one name share a block.
CREATE TABLE IF NOT EXISTS name_keys (
    block String,
    key String,
    name String,
    ticker String,
    attributes Map(LowCardinality(String), String),
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY (block, key);

-- Every topic key that has been seen. Keys that could be one group share a block.
CREATE TABLE IF NOT EXISTS topic_keys (
    block String,
    key String,
    topic_group String,
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY (block, key);

-- The fingerprints of longer texts, with sketches that tell how alike two texts are.
CREATE TABLE IF NOT EXISTS story_prints (
    fingerprint UInt64,
    story UInt64,
    bands Array(UInt64),
    sketch Array(UInt16),
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY fingerprint;

-- The master lists, joined: one row for each spelling by which a record can be found.
CREATE TABLE IF NOT EXISTS master_names (
    block String,
    record String CODEC(ZSTD(1))
) ENGINE = MergeTree
ORDER BY block;

CREATE TABLE IF NOT EXISTS master_symbols (
    symbol String,
    name String,
    ticker String,
    attributes Map(LowCardinality(String), String)
) ENGINE = MergeTree
ORDER BY symbol;
