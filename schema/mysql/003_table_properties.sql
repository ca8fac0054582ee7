-- Copies of tables' options, as in Paimon 1.4.
-- Four whole columns would make a key of 4,080 bytes, and InnoDB allows 3,072.
CREATE TABLE IF NOT EXISTS paimon_table_properties (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    property_key VARCHAR(255) NOT NULL,
    property_value VARCHAR(1000),
    PRIMARY KEY (catalog_key(64), database_name(194), table_name, property_key)
) ENGINE=InnoDB DEFAULT CHARACTER SET utf8mb4
  /*M!100202 COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */;
