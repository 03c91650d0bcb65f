-- A key that is missing from a map stands for itself.
CREATE OR REPLACE VIEW name_map AS
SELECT key, name, ticker, attributes FROM name_keys FINAL;

CREATE OR REPLACE VIEW symbol_map AS
SELECT symbol, name, ticker, attributes FROM master_symbols
WHERE version = (SELECT max(version) FROM master_symbols) AND symbol != '';

CREATE OR REPLACE VIEW topic_map AS
SELECT key, topic_group FROM topic_keys FINAL WHERE topic_group != key;

CREATE OR REPLACE VIEW story_map AS
SELECT fingerprint, story FROM story_prints FINAL WHERE story != fingerprint;
