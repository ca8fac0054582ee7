/* A table's id. Paimon's rows have none, so it comes from the first schema; see directory.h. */
#include <inttypes.h>
#include <stdio.h>

#include <tarn/remote.h>

#include "base/bytes.h"
#include "catalog/directory.h"
#include "catalog/table.h"

/* A first schema that is damaged still gives an id, since reading the table may not need it. */
static tarn_status read_origin(const tarn_table *table, uint64_t *hash, int64_t *created_millis,
                               tarn_error *err)
{
    tarn_schema *first = NULL;
    table_identity identity = {0};
    tarn_status status = tarn__schema_read(table->io, table->path, 0, &first, NULL);

    if (status == TARN_OK) {
        identity = tarn__schema_identity(first);
        *created_millis = first->time_millis;
        tarn_schema_free(first);
    } else {
        status = tarn__directory_identity(table->io, table->path, &identity, err);
    }
    if (status != TARN_OK)
        return tarn__directory_explain(table->io, table->path, tarn__schema_identity(table->schema),
                                       status, err);
    *hash = identity.hash;
    /* Without this, the id of a later table of the same name could go with this one's schema. */
    return tarn__directory_check_unmoved(table->io, table->path,
                                         tarn__schema_identity(table->schema), err);
}

tarn_status tarn_table_get_origin(const tarn_table *table, tarn_table_origin *origin,
                                  tarn_error *err)
{
    tarn_table_origin found = {0};
    uint64_t hash = 0;

    if (!table || !origin || origin->struct_size < sizeof origin->struct_size)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "table origin: an argument is NULL, or struct_size is not set");
    if (table->main)
        table = table->main;
    if (table->schema->id == 0) {
        hash = tarn__schema_identity(table->schema).hash;
        found.created_millis = table->schema->time_millis;
    } else {
        tarn_status status = read_origin(table, &hash, &found.created_millis, err);

        if (status != TARN_OK)
            return tarn__context(err, status, "table %s.%s", table->database, table->name);
    }
    found.struct_size = origin->struct_size;
    (void)snprintf(found.id, sizeof found.id, "%016" PRIx64, hash);
    memcpy(origin, &found, MIN_OF(origin->struct_size, sizeof found));
    return TARN_OK;
}
