CREATE OR REPLACE VIEW signals AS
SELECT
    id, source, type, toTimeZone(r.time, $zone) AS time, toTimeZone(r.received_at, $zone) AS received_at,
    title, text, url, author, lang, nullIf(r.sentiment, '') AS sentiment, score, strength, sarcastic, intents,
    r.noise != '' AS noise, id AS story, lat, lon, place, country, location_origin, location_precision,
    tags, metrics, model, raw
FROM signal_rows AS r FINAL;

CREATE OR REPLACE VIEW entities AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, e.text AS text, e.type AS type, e.text AS name,
    '' AS ticker, nullIf(e.sentiment, '') AS sentiment, e.salience AS salience, e.lat AS lat, e.lon AS lon,
    e.paragraph AS paragraph, e.sentence AS sentence, e.start AS char_start, e.end AS char_end
FROM signal_rows AS r FINAL
ARRAY JOIN entities AS e;

CREATE OR REPLACE VIEW topics AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, t.text AS text, t.key AS topic, t.key AS topic_group,
    t.category AS category, t.sentiment AS sentiment, t.strength AS strength, t.opinion AS opinion,
    t.paragraph AS paragraph, t.sentence AS sentence, t.start AS char_start, t.end AS char_end
FROM signal_rows AS r FINAL
ARRAY JOIN topics AS t;

CREATE OR REPLACE VIEW facts AS
SELECT
    id AS signal_id, toTimeZone(r.time, $zone) AS time, concat(id, '#', toString(number)) AS fact_id,
    f.type AS type, f.status AS status, f.roles AS roles, f.sentence_text AS sentence_text,
    f.paragraph AS paragraph, f.sentence AS sentence
FROM signal_rows AS r FINAL
ARRAY JOIN facts AS f, arrayEnumerate(facts.type) AS number;

CREATE OR REPLACE VIEW rejects AS
SELECT source, position, cause, raw, toTimeZone(r.received_at, $zone) AS received_at
FROM reject_rows AS r FINAL;
