-- The index. All of it is derived from the warehouse; docs/storage.md describes it.

-- One row for each indexed table. The two manifest lists say which files are live in the index,
-- and are NULL while it describes no snapshot.
CREATE TABLE IF NOT EXISTS tarn_indexes (
    catalog_key VARCHAR(255) NOT NULL,
    database_name VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL,
    index_id BIGINT NOT NULL,
    format_version BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    schema_id BIGINT NOT NULL,
    snapshot_id BIGINT NOT NULL,
    base_list TEXT,
    delta_list TEXT,
    next_file_no BIGINT NOT NULL,
    live_files BIGINT NOT NULL,
    retired_files BIGINT NOT NULL,
    PRIMARY KEY (catalog_key, database_name, table_name),
    UNIQUE (index_id)
);

-- The names that the Variant columns had when the table was last indexed.
CREATE TABLE IF NOT EXISTS tarn_index_columns (
    index_id BIGINT NOT NULL,
    field_id BIGINT NOT NULL,
    column_name TEXT NOT NULL,
    PRIMARY KEY (index_id, field_id)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS tarn_files (
    index_id BIGINT NOT NULL,
    file_no BIGINT NOT NULL,
    key_high BIGINT NOT NULL,
    key_low BIGINT NOT NULL,
    entry_hash BIGINT NOT NULL,
    live BIGINT NOT NULL,
    depth BIGINT NOT NULL,
    row_count BIGINT NOT NULL,
    file_size BIGINT NOT NULL,
    file_path TEXT NOT NULL,
    PRIMARY KEY (index_id, file_no)
) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS tarn_files_by_key ON tarn_files (key_high, index_id);

-- One row for each Variant column of each file whose footer was read. A plain one has no schema.
CREATE TABLE IF NOT EXISTS tarn_file_columns (
    index_id BIGINT NOT NULL,
    file_no BIGINT NOT NULL,
    column_no BIGINT NOT NULL,
    field_id BIGINT NOT NULL,
    shredding_id BIGINT,
    PRIMARY KEY (index_id, file_no, column_no)
) WITHOUT ROWID;

-- Each distinct shredding schema, as a Paimon type in JSON.
CREATE TABLE IF NOT EXISTS tarn_shredding_schemas (
    index_id BIGINT NOT NULL,
    shredding_id BIGINT NOT NULL,
    type_json TEXT NOT NULL,
    PRIMARY KEY (index_id, shredding_id)
);

-- The typed paths of each, such as $.items[].sku.
CREATE TABLE IF NOT EXISTS tarn_shredded_paths (
    index_id BIGINT NOT NULL,
    shredding_id BIGINT NOT NULL,
    path_no BIGINT NOT NULL,
    variant_path TEXT NOT NULL,
    sql_type VARCHAR(255) NOT NULL,
    PRIMARY KEY (index_id, shredding_id, path_no)
) WITHOUT ROWID;

-- Packed statistics of 64 files, or of 64 nodes of the level below.
CREATE TABLE IF NOT EXISTS tarn_blocks (
    index_id BIGINT NOT NULL,
    tree_level BIGINT NOT NULL,
    node_no BIGINT NOT NULL,
    part_no BIGINT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (index_id, tree_level, node_no, part_no)
);

-- Bloom filters, cut into parts so that one value needs one small row of each file.
CREATE TABLE IF NOT EXISTS tarn_blooms (
    index_id BIGINT NOT NULL,
    node_no BIGINT NOT NULL,
    path_hash BIGINT NOT NULL,
    part_no BIGINT NOT NULL,
    file_no BIGINT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (index_id, node_no, path_hash, part_no, file_no)
);
