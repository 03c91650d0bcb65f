CREATE OR REPLACE VIEW signals AS
SELECT
    id, source, type, toTimeZone(r.time, $zone) AS time, toTimeZone(r.received_at, $zone) AS received_at,
    title, text, url, author, lang, nullIf(r.sentiment, '') AS sentiment, score, strength, sarcastic,
    sarcasm_cues, intents, r.noise != '' AS noise, if(r.fingerprint = 0, id, lower(hex(if(m.story = 0, r.fingerprint, m.story)))) AS story,
    lat, lon, place, country, location_origin, location_precision, tags, metrics, model, raw
FROM signal_rows AS r FINAL
LEFT ANY JOIN story_map AS m ON m.fingerprint = r.fingerprint;

CREATE OR REPLACE VIEW entities AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, e.text AS text, e.type AS type,
    if(m.name != '', m.name, extract(e.key, '^[^:]*:([^|]*)')) AS name, m.ticker AS ticker,
    m.attributes AS attributes, nullIf(e.sentiment, '') AS sentiment, e.salience AS salience,
    e.lat AS lat, e.lon AS lon, e.paragraph AS paragraph, e.sentence AS sentence,
    e.start AS char_start, e.end AS char_end
FROM signal_rows AS r FINAL
ARRAY JOIN entities AS e
LEFT ANY JOIN name_map AS m ON m.key = e.key;

CREATE OR REPLACE VIEW topics AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, t.text AS text, t.key AS topic,
    if(m.topic_group != '', m.topic_group, t.key) AS topic_group,
    t.category AS category, t.sentiment AS sentiment, t.strength AS strength, t.opinion AS opinion,
    t.paragraph AS paragraph, t.sentence AS sentence, t.start AS char_start, t.end AS char_end
FROM signal_rows AS r FINAL
ARRAY JOIN topics AS t
LEFT ANY JOIN topic_map AS m ON m.key = t.key;

-- Opinions with no topic.
CREATE OR REPLACE VIEW opinions AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, o.text AS text, o.sentiment AS sentiment,
    o.strength AS strength, o.paragraph AS paragraph, o.sentence AS sentence, o.start AS char_start,
    o.end AS char_end
FROM signal_rows AS r FINAL
ARRAY JOIN opinions AS o;

CREATE OR REPLACE VIEW facts AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, concat(id, '#', toString(number)) AS fact_id,
    f.type AS type, f.status AS status, f.roles AS roles, f.sentence_text AS sentence_text,
    f.paragraph AS paragraph, f.sentence AS sentence
FROM signal_rows AS r FINAL
ARRAY JOIN facts AS f, arrayEnumerate(facts.type) AS number;

-- One row for each role of a fact, with the name, ticker and offsets of its mention if it has one.
CREATE OR REPLACE VIEW fact_roles AS
SELECT
    signal_id, time, fact_id, type, status, role, text,
    multiIf(m.name != '', m.name, a.key != '', extract(a.key, '^[^:]*:([^|]*)'), text) AS name, m.ticker AS ticker,
    char_start, char_end
FROM (
    SELECT
        id AS signal_id, toTimeZone(r.time, $zone) AS time, concat(id, '#', toString(number)) AS fact_id,
        f.type AS type, f.status AS status, arrayJoin(mapKeys(f.roles)) AS role, f.roles[role] AS text,
        if(mapContains(f.mentions, role), f.mentions[role] + 1, length(entities.key) + 1) AS mention,
        entities.key[mention] AS key, if(key != '', entities.start[mention], NULL) AS char_start,
        if(key != '', entities.end[mention], NULL) AS char_end
    FROM signal_rows AS r FINAL
    ARRAY JOIN facts AS f, arrayEnumerate(facts.type) AS number
) AS a
LEFT ANY JOIN name_map AS m ON m.key = a.key;

CREATE OR REPLACE VIEW rejects AS
SELECT source, position, cause, raw, toTimeZone(r.received_at, $zone) AS received_at
FROM reject_rows AS r FINAL;
