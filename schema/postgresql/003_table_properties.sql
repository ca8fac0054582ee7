-- Copies of tables' options, as in Paimon 1.4.
CREATE TABLE IF NOT EXISTS paimon_table_properties (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL,
    property_value VARCHAR(1000),
    PRIMARY KEY (catalog_key, database_name, table_name, property_key)
);
