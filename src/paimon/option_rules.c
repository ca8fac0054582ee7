/*
 * A verdict on every table option of Paimon 2.1.0 and 2.0.0, old spellings included. A row with a
 * key alone is ignored in every use, for the reason above its group.
 * tests/interop/test_options_java.py fails if a jar has an option with no row of its own.
 */
#include "paimon/option_rules.h"

#include <fnmatch.h>
#include <pthread.h>

#include "base/text.h"

#define EVERY_USE (USE_LIST | USE_PLAN | USE_SCAN | USE_WRITE)
#define UPKEEP (USE_VERSIONS | USE_TAG | USE_REPLACE | USE_REMOVE)
#define IF_TRUE .harmless = "false"

#define OTHER_ROWS "makes engines read other rows than those of the newest snapshot"
#define OWN_FILES "keeps a column's values outside its Parquet files"

#define SELECTS_ROWS .refused = USE_PLAN, .reason = OTHER_ROWS
#define READS_BRANCH .refused = USE_PLAN, .reason = "makes engines read that branch as well"
#define MERGES                                                                                     \
    .honoured = USE_PLAN | USE_SCAN, .refused_by_key = USE_WRITE, IF_TRUE,                         \
    .reason = "changes how rows are merged by key"
#define KEY_INDEX .refused_by_key = USE_WRITE, .reason = "asks for an index to be kept up"
#define PER_WRITE .honoured = USE_WRITE, .is_per_write = true
#define UNKNOWN IF_TRUE, .reason = "is unknown to tarn, and may be a newer Paimon's"

static const option_rule rules[] = {
    /* ---- What kind of table it is, and where its files lie ---- */

    {"type", .refused = USE_LIST | USE_WRITE | UPKEEP, .harmless = "table,materialized-table",
     .reason = "puts its files in no snapshot"},
    {"manifest.format", .refused = USE_LIST | USE_WRITE | UPKEEP, .harmless = "avro",
     .reason = "asks for manifests that are not Avro"},
    {"branch", .refused = USE_PLAN | USE_WRITE | UPKEEP, .harmless = "main,",
     .reason = "makes engines use another branch than the main one"},
    {"chain-table.enabled", .refused = USE_WRITE | UPKEEP, IF_TRUE,
     .reason = "ties each commit to other branches"},
    {"data-file.path-directory", .honoured = EVERY_USE},
    {"partition.default-name", .honoured = EVERY_USE},
    {"partition.legacy-name", .honoured = EVERY_USE},
    {"index-file-in-data-file-dir", .honoured = EVERY_USE},
    {"data-file.external-paths.strategy", .refused = USE_WRITE, .harmless = "none",
     .only_with = "data-file.external-paths",
     .reason = "puts new files under data-file.external-paths"},

    /* The manifests hold the path of each external file. */
    {"data-file.external-paths"},
    {"data-file.external-paths.specific-fs"},
    {"data-file.external-paths.weights"},

    /* The catalog says where a table is. The other two become the schema's keys at creation. */
    {"path"},
    {"partition"},
    {"primary-key"},

    /* ---- Which rows a batch read gives ---- */

    {"scan.mode", .refused = USE_PLAN, .harmless = "default,latest-full,full,latest",
     .reason = OTHER_ROWS},
    {"log.scan", .refused = USE_PLAN, .harmless = "default,latest-full,full,latest",
     .reason = OTHER_ROWS},
    {"batch-scan-mode", .refused = USE_PLAN, .harmless = "none", .reason = OTHER_ROWS},
    {"stream-scan-mode", .refused = USE_PLAN, .harmless = "none", .reason = OTHER_ROWS},
    {"scan.snapshot-id", SELECTS_ROWS},
    {"scan.tag-name", SELECTS_ROWS},
    {"scan.version", SELECTS_ROWS},
    {"scan.watermark", SELECTS_ROWS},
    {"scan.timestamp", SELECTS_ROWS},
    {"scan.timestamp-millis", SELECTS_ROWS},
    {"log.scan.timestamp-millis", SELECTS_ROWS},
    {"scan.creation-time-millis", SELECTS_ROWS},
    {"scan.file-creation-time-millis", SELECTS_ROWS},
    {"scan.bucket", SELECTS_ROWS},
    {"incremental-between", SELECTS_ROWS},
    {"incremental-between-timestamp", SELECTS_ROWS},
    {"incremental-to-auto-tag", SELECTS_ROWS},
    {"scan.fallback-branch", READS_BRANCH},
    {"scan.primary-branch", READS_BRANCH},
    {"scan.fallback-snapshot-branch", READS_BRANCH},
    {"scan.fallback-delta-branch", READS_BRANCH},
    {"postpone.merge-on-read", .refused_by_key = USE_PLAN, IF_TRUE,
     .reason = "makes engines read rows that are in no bucket yet"},
    {"query-auth.enabled", .refused = USE_PLAN, IF_TRUE,
     .reason = "lets the catalog hide rows and columns"},

    /* They only qualify an option above. */
    {"incremental-between-scan-mode"},
    {"incremental-between-tag-to-snapshot"},
    {"scan.fallback-branch.read-fail-fast"},
    {"chain-table.chain-partition-keys"},
    {"chain-table.split.key-range-enabled"},
    {"chain-table.streaming.merge-snapshot"},

    /* tarn fails on a lost or damaged file, whatever these say. */
    {"scan.ignore-corrupt-files"},
    {"scan.ignore-lost-files"},

    /* ---- Merging by key ---- */

    {"merge-engine", MERGES},
    {"pk-clustering-override", MERGES},
    {"primary-key.nullable", MERGES},
    {"deletion-vectors.merge-on-read", MERGES},
    {"aggregation.remove-record-on-delete", MERGES},
    {"partial-update.ignore-delete", MERGES},
    {"partial-update.remove-record-on-delete", MERGES},
    {"partial-update.remove-record-on-sequence-group", MERGES},
    {"deduplicate.ignore-delete", MERGES},
    {"first-row.ignore-delete", MERGES},
    {"ignore-delete", MERGES},
    {"ignore-update-before", MERGES},
    {"sequence.field", MERGES},
    {"sequence.field.sort-order", MERGES},
    {"sequence.snapshot-ordering", MERGES},
    {"data-file.thin-mode", MERGES},
    {"key-value.sequence_number.enabled", MERGES},
    {"fields.default-aggregate-function", MERGES},
    {"fields.*.aggregate-function", MERGES},
    {"fields.*.count-limit", MERGES},
    {"fields.*.distinct", MERGES},
    {"fields.*.ignore-retract", MERGES},
    {"fields.*.list-agg-delimiter", MERGES},
    {"fields.*.nested-key", MERGES},
    {"fields.*.nested-key-null-strategy", MERGES},
    {"fields.*.nested-sequence-field", MERGES},
    {"fields.*.product.fail-on-overflow", MERGES},
    {"fields.*.sequence-group", MERGES},
    {"fields.*.sum.fail-on-overflow", MERGES},
    {"fields.*.ts-field", MERGES},

    /* ---- Deleted rows, row ids and columns in files of their own ---- */

    {"deletion-vectors.enabled", .honoured = USE_PLAN | USE_SCAN},
    {"deletion-vectors.bitmap64", .honoured = USE_PLAN | USE_SCAN},
    {"row-tracking.enabled", .refused = USE_WRITE, IF_TRUE,
     .reason = "asks for row tracking, which gives each row an id"},
    {"data-evolution.enabled", .honoured = USE_PLAN | USE_SCAN, .refused = USE_WRITE, IF_TRUE,
     .reason = "asks for data evolution, which joins columns by row id"},
    {"data-evolution.write-cols-optimization.enabled", .honoured = USE_PLAN | USE_SCAN},
    {"data-evolution.nested-field.enabled", .refused = USE_SCAN, IF_TRUE,
     .only_with = "data-evolution.enabled",
     .reason = "spreads the fields of one column over several files"},
    {"blob-field", .refused = USE_WRITE, .reason = OWN_FILES},
    {"blob-descriptor-field", .refused = USE_WRITE, .reason = OWN_FILES},
    {"blob.stored-descriptor-fields", .refused = USE_WRITE, .reason = OWN_FILES},
    {"blob-view-field", .refused = USE_WRITE, .reason = OWN_FILES},
    {"video-frame-field", .refused = USE_WRITE, .reason = OWN_FILES},
    {"vector.file.format", .refused = USE_WRITE, .reason = OWN_FILES},

    /*
     * A scan refuses such a column in the files that have that layout, which may outlive the
     * option.
     */
    {"fields.*.map.storage-layout", .refused = USE_WRITE, .harmless = "default",
     .reason = "stores a map as shared columns"},

    /* They only qualify an option above, or tune the work that it brings. */
    {"fields.*.map.shared-shredding.*"},
    {"deletion-vector.index-file.target-size"},
    {"deletion-vectors.modifiable"},
    {"row-tracking.partition-group-on-commit"},
    {"data-evolution.compaction.large-file-ratio"},
    {"data-evolution.compaction.rewrite-row-ids"},
    {"data-evolution.compaction.split-large-files"},
    {"data-evolution.merge-into.file-pruning"},
    {"data-evolution.merge-into.source-persist"},
    {"data-evolution.reassign.skip-contiguous-row-count"},
    {"data-evolution.row-id-conflict-rewrite.max-size"},
    {"data-evolution.row-sidecar.enabled"},
    {"data-evolution.row-sidecar.max-selected-rows"},
    {"data-evolution.row-sidecar.max-selection-ratio"},
    {"blob-as-descriptor"},
    {"blob-compaction.enabled"},
    {"blob-descriptor.source-table"},
    {"blob-view.resolve.enabled"},
    {"blob-write-null-on-fetch-failure"},
    {"blob-write-null-on-missing-file"},
    {"blob.copy-buffer-size"},
    {"blob.split-by-file-size"},
    {"blob.target-file-size"},
    {"blob-descriptor.*"},
    {"vector-field"},
    {"vector.target-file-size"},

    /* ---- What a write must do ---- */

    {"bucket", .honoured = USE_PLAN, .refused = USE_WRITE, .harmless = "-1",
     .reason = "asks for fixed buckets, whose rows are placed by Paimon's hash"},

    /* A scan goes by the name of each file. */
    {"file.format", .refused = USE_WRITE, .harmless = "parquet", .reason = "is not parquet"},
    {"file.format.per.level", .refused_by_key = USE_WRITE, .reason = "gives each level a format"},
    {"changelog-producer", .refused_by_key = USE_WRITE, .harmless = "none",
     .reason = "asks for changelog files"},
    {"pk-bitmap.index.columns", KEY_INDEX},
    {"pk-btree.index.columns", KEY_INDEX},
    {"pk-fm.index.columns", KEY_INDEX},
    {"pk-full-text.index.columns", KEY_INDEX},
    {"pk-multivalue.index.columns", KEY_INDEX},
    {"pk-vector.index.columns", KEY_INDEX},
    {"rowkind.field", .refused = USE_WRITE, .reason = "lets a column turn a row into a delete"},
    {"upsert-key", .refused = USE_WRITE,
     .reason = "makes an insert replace the rows that have its key"},
    {"metadata.iceberg.storage", .refused = USE_WRITE | UPKEEP, .harmless = "disabled",
     .reason = "asks for Iceberg's metadata with each commit"},
    {"commit.callbacks", .refused = USE_WRITE | USE_REPLACE | USE_REMOVE,
     .reason = "asks for Java classes to run after each commit"},
    {"commit.last-safe-snapshot", .refused = USE_WRITE | USE_REMOVE,
     .reason = "asks for a stricter conflict check"},
    {"commit.strict-mode.last-safe-snapshot", .refused = USE_WRITE | USE_REMOVE,
     .reason = "asks for a stricter conflict check"},
    {"partition.timestamp-format.strict", .refused = USE_WRITE, IF_TRUE,
     .reason = "asks for partition values to be checked against a pattern"},
    {"parquet.crypto.factory.class", .refused = USE_WRITE, .reason = "asks for encrypted files"},
    {"parquet.encryption.*", .refused = USE_WRITE, .reason = "asks for encrypted files"},

    /* They only qualify an option above. */
    {"bucket-key"},
    {"bucket-function.type"},
    {"changelog-producer.ignore-delete"},
    {"changelog-producer.ignore-update-before"},
    {"changelog-producer.lookup-wait"},
    {"changelog-producer.row-deduplicate"},
    {"changelog-producer.row-deduplicate-ignore-fields"},
    {"changelog-file.compression"},
    {"changelog-file.format"},
    {"changelog-file.prefix"},
    {"changelog-file.stats-mode"},
    {"metadata.iceberg.compaction.max.file-num"},
    {"metadata.iceberg.compaction.min.file-num"},
    {"metadata.iceberg.database"},
    {"metadata.iceberg.delete-after-commit.enabled"},
    {"metadata.iceberg.format-version"},
    {"metadata.iceberg.glue.skip-archive"},
    {"metadata.iceberg.hadoop-conf-dir"},
    {"metadata.iceberg.hive-client-class"},
    {"metadata.iceberg.hive-conf-dir"},
    {"metadata.iceberg.hive-skip-update-stats"},
    {"metadata.iceberg.manifest-compression"},
    {"metadata.iceberg.manifest-legacy-version"},
    {"metadata.iceberg.previous-versions-max"},
    {"metadata.iceberg.storage-location"},
    {"metadata.iceberg.table"},
    {"metadata.iceberg.unknown-host-retry.initial-delay-ms"},
    {"metadata.iceberg.unknown-host-retry.max-retries"},
    {"metadata.iceberg.uri"},
    {"metadata.iceberg.*"},
    {"commit.callback.#.param"},
    {"commit.strict-mode.enabled"},
    {"fields.*.pk-*"},

    /* ---- How tarn writes ---- */

    {"variant.shreddingSchema", PER_WRITE},
    {"parquet.variant.shreddingSchema", PER_WRITE},
    {"variant.inferShreddingSchema", PER_WRITE},
    {"variant.shredding.adaptive.maxInferBufferRow", PER_WRITE},
    {"variant.shredding.adaptive.retentionRatio", PER_WRITE},
    {"variant.shredding.inferenceMode", PER_WRITE},
    {"variant.shredding.maxInferBufferRow", PER_WRITE},
    {"variant.shredding.maxSchemaDepth", PER_WRITE},
    {"variant.shredding.maxSchemaWidth", PER_WRITE},
    {"variant.shredding.minFieldCardinalityRatio", PER_WRITE},
    {"variant.shredding.*", PER_WRITE},
    {"compaction.small-file-ratio", .honoured = USE_WRITE},
    {"target-file-size", PER_WRITE},
    {"target-file-row-num", PER_WRITE},
    {"file.compression", PER_WRITE},
    {"file.compression.zstd-level", PER_WRITE},
    {"file.suffix.include.compression", PER_WRITE},
    {"data-file.prefix", PER_WRITE},
    {"parquet.compression", PER_WRITE},
    {"parquet.page.size", PER_WRITE},
    {"parquet.page.row.count.limit", PER_WRITE},
    {"parquet.enable.dictionary", PER_WRITE},
    {"tarn.parquet.variant-annotation", PER_WRITE},
    {"metadata.stats-mode", PER_WRITE},
    {"metadata.stats-keep-first-n-columns", PER_WRITE},
    {"metadata.stats-dense-store", PER_WRITE},
    {"fields.*.stats-mode", PER_WRITE},
    {"avro.codec", PER_WRITE},
    {"manifest.compression", PER_WRITE},
    {"manifest.target-file-size", PER_WRITE},
    {"manifest.merge-min-count", PER_WRITE},
    {"commit.max-retries", PER_WRITE},
    {"commit.min-retry-wait", PER_WRITE},
    {"commit.max-retry-wait", PER_WRITE},
    {"commit.timeout", PER_WRITE},

    /* ---- Tags and expiry ---- */

    {"snapshot.num-retained.max", .honoured = USE_VERSIONS},
    {"snapshot.num-retained.min", .honoured = USE_VERSIONS},
    {"snapshot.time-retained", .honoured = USE_VERSIONS},
    {"changelog.num-retained.max", .honoured = USE_VERSIONS},
    {"changelog.num-retained.min", .honoured = USE_VERSIONS},
    {"changelog.time-retained", .honoured = USE_VERSIONS},
    {"tag.time-expire-enabled", .honoured = USE_VERSIONS},
    {"tag.default-time-retained", .honoured = USE_TAG},
    {"tag.callbacks", .refused = USE_TAG, .reason = "asks for Java classes to hear of each tag"},
    {"tag.create-success-file", .refused = USE_TAG, IF_TRUE,
     .reason = "asks for a marker file for each tag"},

    /* ---- Ignored in every use ---- */

    /* They govern changes to the schema. */
    {"add-column-before-partition"},
    {"alter-column-null-to-not-null.disabled"},
    {"disable-explicit-type-casting"},
    {"auto-create"},

    /* Upkeep that Paimon's next commit or job catches up on: expiry, tags and merging manifests. */
    {"snapshot.clean-empty-directories"},
    {"snapshot.expire.clean-empty-directories"},
    {"snapshot.expire.execution-mode"},
    {"snapshot.expire.limit"},
    {"snapshot.ignore-empty-commit"},
    {"snapshot.watermark-idle-timeout"},
    {"partition.expiration-batch-size"},
    {"partition.expiration-check-interval"},
    {"partition.expiration-max-num"},
    {"partition.expiration-strategy"},
    {"partition.expiration-time"},
    {"end-input.check-partition-expire"},
    {"record-level.expire-time"},
    {"record-level.time-field"},
    {"tag.automatic-completion"},
    {"tag.automatic-creation"},
    {"tag.batch.customized-name"},
    {"tag.callback.#.param"},
    {"tag.creation-delay"},
    {"tag.creation-period"},
    {"tag.creation-period-duration"},
    {"tag.num-retained-max"},
    {"tag.period-formatter"},
    {"write-only"},
    {"write.compaction-skip"},
    {"manifest-sort.enabled"},
    {"manifest-sort.max-rewrite-size"},
    {"manifest-sort.partition-field"},
    {"manifest.delete-file-drop-stats"},
    {"manifest.full-compaction-threshold-size"},
    {"manifest.merge-optimize.enabled"},
    {"manifest.merge.skip-on-write-only"},
    {"manifest.sidecar.enabled"},
    {"consumer.expiration-time"},
    {"consumer.changelog-only"},

    /* Compaction and clustering, which change no row. */
    {"compaction.delete-ratio-threshold"},
    {"compaction.file-num-limit"},
    {"compaction.force-rewrite-all-files"},
    {"compaction.force-up-level-0"},
    {"compaction.incremental-size-threshold"},
    {"compaction.max-size-amplification-percent"},
    {"compaction.min.file-num"},
    {"compaction.offpeak-ratio"},
    {"compaction.offpeak.end.hour"},
    {"compaction.offpeak.start.hour"},
    {"compaction.optimization-interval"},
    {"compaction.size-ratio"},
    {"compaction.skip-expired-partitions"},
    {"compaction.total-size-threshold"},
    {"continuous-compaction.initial-scan-mode"},
    {"full-compaction.delta-commits"},
    {"commit.force-compact"},
    {"num-levels"},
    {"num-sorted-run.compaction-trigger"},
    {"num-sorted-run.stop-trigger"},
    {"clustering.columns"},
    {"clustering.history-partition.idle-to-full-sort"},
    {"clustering.history-partition.limit"},
    {"clustering.incremental"},
    {"clustering.incremental.mode"},
    {"clustering.incremental.optimize-write"},
    {"clustering.strategy"},
    {"sink.clustering.by-columns"},
    {"sink.clustering.strategy"},
    {"sort-compaction.local-sample.magnification"},
    {"sort-compaction.range-strategy"},
    {"zorder.var-length-contribution"},
    {"force-lookup"},
    {"lookup-compact"},
    {"lookup-compact.max-interval"},
    {"lookup-wait"},
    {"overwrite-upgrade"},

    /* Indexes. Paimon reads a file that has none, and tarn reads files without them. */
    {"file-index.in-manifest-threshold"},
    {"file-index.read.enabled"},
    {"file-index.*"},
    {"global-index.build.max-parallelism"},
    {"global-index.build.max-shard"},
    {"global-index.column-update-action"},
    {"global-index.enabled"},
    {"global-index.external-path"},
    {"global-index.filter.refine-from-data"},
    {"global-index.query-in-reader.enabled"},
    {"global-index.row-count-per-shard"},
    {"global-index.search-mode"},
    {"global-index.thread-num"},
    {"bitmap-index.compression"},
    {"bitmap-index.compression-level"},
    {"bitmap-index.dictionary-block-size"},
    {"bitmap-index.fallback-scan-max-size"},
    {"btree-index.block-size"},
    {"btree-index.bloom-filter.enabled"},
    {"btree-index.build.max-parallelism"},
    {"btree-index.cache-size"},
    {"btree-index.compression"},
    {"btree-index.compression-level"},
    {"btree-index.fallback-scan-max-size"},
    {"btree-index.file-version"},
    {"btree-index.high-priority-pool-ratio"},
    {"btree-index.records-per-range"},
    {"fm-index.compression"},
    {"fm-index.compression-level"},
    {"fm-index.demand-page-size"},
    {"fm-index.locate-cost-ratio"},
    {"fm-index.partition-row-count"},
    {"fm-index.partition-size"},
    {"fm-index.read-cache-size"},
    {"fm-index.sa-sample-rate"},
    {"full-text-index.search-mode"},
    {"multivalue-index.compression"},
    {"multivalue-index.compression-level"},
    {"multivalue-index.dictionary-block-size"},
    {"scalar-index.search-mode"},
    {"sorted-index.build.max-parallelism"},
    {"sorted-index.records-per-file"},
    {"sorted-index.records-per-range"},
    {"vector-index.search-mode"},
    {"vector-search.distribute.enabled"},
    {"vector-search.lateral-join.batch-size"},
    {"visibility-callback.check-interval"},
    {"visibility-callback.enabled"},
    {"visibility-callback.timeout"},

    /* How Paimon finds the bucket and the sequence number of a row that it writes. */
    {"dynamic-bucket.assigner-parallelism"},
    {"dynamic-bucket.initial-buckets"},
    {"dynamic-bucket.max-buckets"},
    {"dynamic-bucket.target-row-num"},
    {"cross-partition-upsert.bootstrap-parallelism"},
    {"cross-partition-upsert.index-ttl"},
    {"postpone.batch-write-fixed-bucket"},
    {"postpone.batch-write-fixed-bucket.max-parallelism"},
    {"postpone.batch-write-fixed-bucket.rescale-load-factor"},
    {"postpone.default-bucket-num"},
    {"postpone.target-row-num-per-bucket"},
    {"postpone.target-size-per-bucket"},
    {"write.sequence-number-init-mode"},
    {"bucket-append-ordered"},

    /* Streaming jobs, SQL statements and system tables, which are the engines'. */
    {"consumer-id"},
    {"consumer.ignore-progress"},
    {"consumer.mode"},
    {"continuous.discovery-interval"},
    {"streaming-read-append-overwrite"},
    {"streaming-read-overwrite"},
    {"streaming.read.snapshot.delay"},
    {"scan.bounded.watermark"},
    {"commit.force-create-snapshot"},
    {"sink.process-time-zone"},
    {"sink.watermark-time-zone"},
    {"partition.end-input-to-done"},
    {"partition.idle-time-to-report-statistic"},
    {"partition.mark-done-action"},
    {"partition.mark-done-action.custom.class"},
    {"partition.mark-done-action.http.params"},
    {"partition.mark-done-action.http.url"},
    {"partition.sink-strategy"},
    {"partition.timestamp-formatter"},
    {"partition.timestamp-pattern"},
    {"delete.force-produce-changelog"},
    {"dynamic-partition-overwrite"},
    {"table-read.sequence-number.enabled"},
    {"materialized-table.definition-query"},
    {"materialized-table.interval-freshness"},
    {"materialized-table.interval-freshness.time-unit"},
    {"materialized-table.logical-refresh-mode"},
    {"materialized-table.refresh-handler-bytes"},
    {"materialized-table.refresh-handler-description"},
    {"materialized-table.refresh-mode"},
    {"materialized-table.refresh-status"},
    {"lookup.blob-as-descriptor"},
    {"lookup.cache-file-retention"},
    {"lookup.cache-max-disk-size"},
    {"lookup.cache-max-memory-size"},
    {"lookup.cache-rows"},
    {"lookup.cache-spill-compression"},
    {"lookup.cache.bloom.filter.enabled"},
    {"lookup.cache.bloom.filter.fpp"},
    {"lookup.cache.high-priority-pool-ratio"},
    {"lookup.continuous.discovery-interval"},
    {"lookup.hash-load-factor"},
    {"lookup.merge-buffer-size"},
    {"lookup.merge-records-threshold"},
    {"lookup.remote-file.enabled"},
    {"lookup.remote-file.level-threshold"},

    /* Hive's metastore, which a JDBC catalog does not tell of partitions. */
    {"metastore.partitioned-table"},
    {"metastore.tag-to-partition"},
    {"metastore.tag-to-partition.preview"},

    /* A file's encoding, which the file itself records. */
    {"file.block-size"},
    {"file.compression.per.level"},
    {"metadata.stats-mode.per.level"},
    {"parquet.*"},

    /* Formats that tarn neither scans nor writes. */
    {"format-table.commit-hive-sync-url"},
    {"format-table.commit.cleanup-thread-num"},
    {"format-table.commit.publish-thread-num"},
    {"format-table.file.compression"},
    {"format-table.implementation"},
    {"format-table.partition-path-only-value"},
    {"format-table.scan.list-parallelism"},
    {"orc.column.encoding.direct"},
    {"orc.dictionary.key.threshold"},
    {"orc.timestamp-ltz.legacy.type"},
    {"orc.write.batch-size"},
    {"avro.row-name-mapping"},
    {"csv.escape-character"},
    {"csv.field-delimiter"},
    {"csv.include-header"},
    {"csv.line-delimiter"},
    {"csv.mode"},
    {"csv.null-literal"},
    {"csv.quote-character"},
    {"json.ignore-parse-errors"},
    {"json.line-delimiter"},
    {"json.map-null-key-literal"},
    {"json.map-null-key-mode"},
    {"text.line-delimiter"},
    {"delimiter"},
    {"escape"},
    {"field-delimiter"},
    {"header"},
    {"lineSep"},
    {"mode"},
    {"nullvalue"},
    {"quote"},
    {"sep"},
    {"seq"},

    /* The memory, threads, splits and bookkeeping of Java. */
    {"async-file-write"},
    {"cache-page-size"},
    {"page-size"},
    {"commit.discard-duplicate-files"},
    {"commit.user-prefix"},
    {"delete-file.thread-num"},
    {"file-operation.thread-num"},
    {"file-reader-async-threshold"},
    {"local-kv-db.block-size"},
    {"local-merge-buffer-size"},
    {"local-sort.max-num-file-handles"},
    {"read.batch-size"},
    {"scan.manifest.parallelism"},
    {"scan.max-splits-per-task"},
    {"scan.plan-auto-tag-for-read.time-retained"},
    {"scan.plan-sort-partition"},
    {"source.split.open-file-cost"},
    {"source.split.target-size"},
    {"sort-engine"},
    {"sort-spill-buffer-size"},
    {"sort-spill-threshold"},
    {"spill-compression"},
    {"spill-compression.zstd-level"},
    {"write-buffer-for-append"},
    {"write-buffer-size"},
    {"write-buffer-spill.max-disk-size"},
    {"write-buffer-spillable"},
    {"write-max-writers-to-spill"},
    {"write.batch-memory"},
    {"write.batch-size"},

    /*
     * Those of Flink, pypaimon and older releases that lie in a namespace below. None changes a
     * batch read.
     */
    {"scan.bounded"},
    {"scan.dedicated-split-generation"},
    {"scan.infer-parallelism*"},
    {"scan.max-snapshot.count"},
    {"scan.native-plan.enabled"},
    {"scan.newly-added-table.enabled"},
    {"scan.parallelism"},
    {"scan.partitions"},
    {"scan.push-down"},
    {"scan.remove-normalize"},
    {"scan.split-enumerator.*"},
    {"scan.watermark.*"},
    {"sequence.auto-padding"},
    {"fields.*.default-value"},

    /* ---- Keys that Paimon 2.1.0 does not have ---- */

    /*
     * In these namespaces an option may change which rows are read, or what a commit must hold.
     * One that is false is taken to leave a new feature off. Elsewhere a key is a user's own.
     */
    {"scan.*", .refused = USE_PLAN, UNKNOWN},
    {"chain-table.*", .refused = USE_PLAN, UNKNOWN},
    {"postpone.*", .refused = USE_PLAN, UNKNOWN},
    {"deletion-vectors.*", .refused = USE_PLAN | USE_WRITE | USE_REMOVE, UNKNOWN},
    {"data-evolution.*", .refused = USE_PLAN | USE_WRITE | USE_REMOVE, UNKNOWN},
    {"aggregation.*", .refused_by_key = USE_SCAN | USE_WRITE, UNKNOWN},
    {"partial-update.*", .refused_by_key = USE_SCAN | USE_WRITE, UNKNOWN},
    {"sequence.*", .refused_by_key = USE_SCAN | USE_WRITE, UNKNOWN},
    {"fields.*", .refused = USE_WRITE, .refused_by_key = USE_SCAN, UNKNOWN},
    {"bucket-function.*", .refused = USE_WRITE, UNKNOWN},
    {"data-file.*", .refused = USE_WRITE, UNKNOWN},
    {"manifest.*", .refused = USE_WRITE | USE_REMOVE, UNKNOWN},
    {"row-tracking.*", .refused = USE_WRITE | USE_REMOVE, UNKNOWN},
};

/* The rules of each first byte, in order, as a chain of positions from 1. Every plan looks here. */
static uint16_t first_rule[UINT8_MAX + 1];
static uint16_t next_rule[COUNT_OF(rules)];

static void chain_rules(void)
{
    for (size_t i = COUNT_OF(rules); i-- > 0;) {
        uint16_t *first = &first_rule[(uint8_t)rules[i].key[0]];

        next_rule[i] = *first;
        *first = (uint16_t)(i + 1);
    }
}

const option_rule *tarn__option_rule(const char *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const option_rule *fitting = NULL;

    pthread_once(&once, chain_rules);
    for (size_t at = first_rule[(uint8_t)key[0]]; at; at = next_rule[at - 1]) {
        const option_rule *rule = &rules[at - 1];

        if (rule->key[1] != key[1] && rule->key[1] != '*')
            continue;
        if (strcmp(rule->key, key) == 0)
            return rule;
        if (!fitting && strchr(rule->key, '*') && fnmatch(rule->key, key, 0) == 0)
            fitting = rule;
    }
    return fitting;
}
