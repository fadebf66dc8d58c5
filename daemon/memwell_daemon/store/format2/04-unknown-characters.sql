-- Format 1 let a model embed characters that it does not know, which then all matched each other.
-- What has words in a script beyond Latin, Greek and Cyrillic is embedded again.
INSERT OR IGNORE INTO pending (generation, revision)
SELECT g.seq, terms.rowid FROM generations g CROSS JOIN terms
WHERE NOT g.dropped AND head || body GLOB '*[' || char(0x530) || '-' || char(0x10ffff) || ']*';
DELETE FROM token_signs
WHERE passage IN (SELECT seq FROM pending CROSS JOIN passages USING (revision, generation));
DELETE FROM passages
WHERE seq IN (SELECT seq FROM pending CROSS JOIN passages USING (revision, generation));
