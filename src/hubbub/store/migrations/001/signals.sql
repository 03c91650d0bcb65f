-- A signal and its analysis are one row. The row with the highest rank wins, and of equals the last written.
CREATE TABLE IF NOT EXISTS signal_rows (
    id String CODEC(ZSTD(1)),
    source LowCardinality(String),
    type LowCardinality(String),
    time DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    received_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    written_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    version Int64,
    digest UInt64,
    rank UInt128 MATERIALIZED bitShiftLeft(toUInt128(version), 64) + digest,
    deleted UInt8,

    title String CODEC(ZSTD(1)),
    text String CODEC(ZSTD(1)),
    url String CODEC(ZSTD(1)),
    author String CODEC(ZSTD(1)),
    lang LowCardinality(String),
    tags Map(LowCardinality(String), Array(String)) CODEC(ZSTD(1)),
    metrics Map(LowCardinality(String), Float64),
    raw String CODEC(ZSTD(1)),
    stated String CODEC(ZSTD(1)),
    erased_with Array(String) CODEC(ZSTD(1)),
    has_text UInt8 MATERIALIZED title != '' OR text != '' OR stated != '',

    lat Nullable(Float64),
    lon Nullable(Float64),
    location_origin LowCardinality(String),
    location_precision LowCardinality(String),
    place LowCardinality(String),
    country LowCardinality(String),

    -- Empty where there is no text, or none that the model can judge.
    sentiment LowCardinality(String),
    score Nullable(Float32),
    strength LowCardinality(String),
    sarcastic Bool,
    sarcasm_cues Array(LowCardinality(String)),
    intents Array(LowCardinality(String)),
    noise LowCardinality(String),
    model LowCardinality(String),
    fingerprint UInt64,
    entities Nested(
        text String, type LowCardinality(String), key String,
        sentiment LowCardinality(String), salience Float32, lat Nullable(Float64), lon Nullable(Float64),
        paragraph Int32, sentence Int32, start Int32, end Int32),
    topics Nested(
        text String, key String, category LowCardinality(String),
        sentiment LowCardinality(String), strength LowCardinality(String), opinion String,
        paragraph Int32, sentence Int32, start Int32, end Int32),
    -- Opinions with no topic.
    opinions Nested(
        text String, sentiment LowCardinality(String), strength LowCardinality(String),
        paragraph Int32, sentence Int32, start Int32, end Int32),
    facts Nested(
        type LowCardinality(String), status LowCardinality(String), roles Map(String, String),
        mentions Map(String, Int32), sentence_text String, paragraph Int32, sentence Int32),
    -- The keys as numbers, which are quicker to count. Credits and datelines are 0.
    entity_codes Array(UInt64) MATERIALIZED
        arrayMap((key, salience) -> if(salience > 0, cityHash64(key), 0), entities.key, entities.salience),
    topic_codes Array(UInt64) MATERIALIZED arrayMap(key -> cityHash64(key), topics.key),

    -- Queries must spell the indexed expression the same way. Each CJK character is a word.
    INDEX words concat(title, '\n', text) TYPE text(
        tokenizer = splitByRegexp('[^\\p{L}\\p{N}\\p{M}]+'),
        preprocessor = replaceRegexpAll(
            removeDiacriticsUTF8(caseFoldUTF8(concat(title, '\n', text))),
            '[\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Thai}]', ' \\0 '),
        support_phrase_search = 1),
    INDEX worded has_text TYPE minmax GRANULARITY 1,
    INDEX written written_at TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(rank, deleted)
PARTITION BY toYYYYMM(time)
ORDER BY (type, time, id);

-- Where each id's row is, and which version it has.
CREATE TABLE IF NOT EXISTS ledger (
    id String CODEC(ZSTD(1)),
    type LowCardinality(String),
    time DateTime64(6, 'UTC'),
    written_at DateTime64(6, 'UTC'),
    version Int64,
    digest UInt64,
    rank UInt128 MATERIALIZED bitShiftLeft(toUInt128(version), 64) + digest,
    deleted UInt8,
    -- Scattered ids touch most of a large ledger, and numbers are four times quicker to pass over.
    code UInt64 MATERIALIZED cityHash64(id) CODEC(NONE),
    INDEX written written_at TYPE minmax GRANULARITY 8
) ENGINE = ReplacingMergeTree(rank)
ORDER BY id
SETTINGS index_granularity = 1024;

-- Deleting `id` erases `follower` too.
CREATE TABLE IF NOT EXISTS erasure_links (id String, follower String)
ENGINE = ReplacingMergeTree
ORDER BY (id, follower);

CREATE TABLE IF NOT EXISTS reject_rows (
    source String,
    position String,
    cause String,
    raw String CODEC(ZSTD(1)),
    received_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree
ORDER BY (source, position, cityHash64(raw));

-- Small named documents: cursors, saved queries, keys.
CREATE TABLE IF NOT EXISTS state (
    kind LowCardinality(String),
    name String,
    value String,
    version UInt64,
    deleted UInt8
) ENGINE = ReplacingMergeTree(version, deleted)
ORDER BY (kind, name);
