-- Derived: the teammate who wrote a revision's content, and the one who gave it its origin.
ALTER TABLE revisions ADD COLUMN person TEXT;
ALTER TABLE revisions ADD COLUMN origin_by TEXT;

-- Local: the records of teammates' standing instructions that this user has approved.
CREATE TABLE approvals (seq INTEGER PRIMARY KEY) STRICT;
