-- What depends on other documents. `version` rises with each write.

-- Every entity key that has been seen. Keys that could be one name share a block.
CREATE TABLE IF NOT EXISTS name_keys (
    block String,
    key String,
    name String,
    ticker String,
    attributes Map(LowCardinality(String), String),
    version UInt64,
    deleted UInt8
) ENGINE = ReplacingMergeTree(version, deleted)
ORDER BY (block, key)
SETTINGS index_granularity = 1024, allow_experimental_replacing_merge_with_cleanup = 1;

-- Every topic key that has been seen. Keys that could be one group share a block.
CREATE TABLE IF NOT EXISTS topic_keys (
    block String,
    key String,
    topic_group String,
    version UInt64,
    deleted UInt8
) ENGINE = ReplacingMergeTree(version, deleted)
ORDER BY (block, key)
SETTINGS index_granularity = 1024, allow_experimental_replacing_merge_with_cleanup = 1;

-- The fingerprints of longer texts, with sketches that tell how alike two texts are.
CREATE TABLE IF NOT EXISTS story_prints (
    fingerprint UInt64,
    story UInt64,
    bands Array(UInt64),
    sketch Array(UInt16),
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY fingerprint;

-- The master lists, joined and indexed. Each change writes both tables anew, so only the highest version counts.
CREATE TABLE IF NOT EXISTS master_blocks (
    block String,
    records String CODEC(ZSTD(1)),
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY block
SETTINGS index_granularity = 256;

CREATE TABLE IF NOT EXISTS master_symbols (
    symbol String,
    name String,
    ticker String,
    attributes Map(LowCardinality(String), String),
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY symbol;
