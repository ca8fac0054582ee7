-- Views, as in Paimon 2.0.
CREATE TABLE IF NOT EXISTS paimon_views (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    view_name VARCHAR(255) NOT NULL,
    view_schema LONGTEXT NOT NULL,
    PRIMARY KEY (catalog_key, database_name, view_name)
) ENGINE=InnoDB DEFAULT CHARACTER SET utf8mb4
  /*M!100202 COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */;
