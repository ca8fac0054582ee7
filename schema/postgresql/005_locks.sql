-- Paimon's lock rows.
CREATE TABLE IF NOT EXISTS paimon_distributed_locks (
    lock_id VARCHAR(${lock-key-max-length}) NOT NULL,
    acquired_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL,
    expire_time_seconds BIGINT DEFAULT 0 NOT NULL,
    PRIMARY KEY (lock_id)
);
