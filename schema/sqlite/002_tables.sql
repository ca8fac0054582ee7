-- Tables and databases, as in every Paimon release.
CREATE TABLE IF NOT EXISTS paimon_tables (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    PRIMARY KEY (catalog_key, database_name, table_name)
);

CREATE TABLE IF NOT EXISTS paimon_database_properties (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    property_key VARCHAR(255),
    property_value VARCHAR(1000),
    PRIMARY KEY (catalog_key, database_name, property_key)
);
