-- Tables and databases, as in every Paimon release.
-- The collation, MariaDB's or MySQL's, compares bytes: case and trailing blanks tell names apart.
CREATE TABLE IF NOT EXISTS paimon_tables (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    PRIMARY KEY (catalog_key, database_name, table_name)
) ENGINE=InnoDB DEFAULT CHARACTER SET utf8mb4
  /*M!100202 COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */;

CREATE TABLE IF NOT EXISTS paimon_database_properties (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL,
    property_value VARCHAR(1000),
    PRIMARY KEY (catalog_key, database_name, property_key)
) ENGINE=InnoDB DEFAULT CHARACTER SET utf8mb4
  /*M!100202 COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */;
