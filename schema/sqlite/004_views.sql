-- Views, as in Paimon 2.0.
CREATE TABLE IF NOT EXISTS paimon_views (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    view_name VARCHAR(255) NOT NULL,
    view_schema TEXT NOT NULL,
    PRIMARY KEY (catalog_key, database_name, view_name)
);
