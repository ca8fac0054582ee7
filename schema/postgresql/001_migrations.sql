-- The scripts that have been applied. A tarn whose newest script is below any row's min_version
-- must not write.
CREATE TABLE IF NOT EXISTS tarn_migrations (
    version INTEGER NOT NULL,
    name VARCHAR(255) NOT NULL,
    checksum VARCHAR(64) NOT NULL,
    min_version INTEGER NOT NULL,
    applied_at TIMESTAMP WITH TIME ZONE DEFAULT CURRENT_TIMESTAMP NOT NULL,
    PRIMARY KEY (version)
);

-- Every writer reads this table, whichever role created it.
GRANT SELECT ON tarn_migrations TO PUBLIC;
