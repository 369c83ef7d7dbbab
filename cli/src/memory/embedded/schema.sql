-- A shelf holds one layer of one scope.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    layer TEXT NOT NULL,
    records INTEGER NOT NULL DEFAULT 0,
    UNIQUE (project, agent_id, layer)
) STRICT;

-- `terms` lists the record's search terms, each as `<shelf>x<term>`. Every shelf thus has posting lists of its own:
-- a search cannot reach another scope, and is neither slowed nor ranked by one.
CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    shelf INTEGER NOT NULL REFERENCES shelves,
    type TEXT NOT NULL,
    content TEXT NOT NULL,
    concepts TEXT NOT NULL,
    files TEXT NOT NULL,
    created_at TEXT NOT NULL,
    session_id TEXT,
    terms TEXT NOT NULL
) STRICT;

CREATE VIRTUAL TABLE postings USING fts5 (
    terms, content = records, content_rowid = position, tokenize = ascii, detail = none, columnsize = 0
);
INSERT INTO postings (postings, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER record_added AFTER INSERT ON records BEGIN
    INSERT INTO postings (rowid, terms) VALUES (new.position, new.terms);
    UPDATE shelves SET records = records + 1 WHERE id = new.shelf;
END;

CREATE TRIGGER record_removed AFTER DELETE ON records BEGIN
    INSERT INTO postings (postings, rowid, terms) VALUES ('delete', old.position, old.terms);
    UPDATE shelves SET records = records - 1 WHERE id = old.shelf;
END;
