/* How a leaf's records are stored. */
#include "index/node.h"
#include "support/test.h"

static const int64_t PLACE[] = {0, 0, PART_RECORDS};

static void fill_leaf(index_node *leaf, unsigned count)
{
    for (unsigned slot = 0; slot < count; slot++) {
        const char *record =
            test_format("data-5b0c2a6e-4d0f-4a43-9c57-0e6f1f7d2c11-%u.parquet", slot);

        leaf->slots[slot].live = 1;
        leaf->records[slot] = (tarn_bytes){(const uint8_t *)record, strlen(record)};
    }
}

/* The stored records of a leaf of `count` files, which must read back as they were. */
static tarn__buf stored_records(unsigned count)
{
    tarn__buf parts[PART_COUNT] = {0};
    index_node leaf = {0}, again = {0};

    fill_leaf(&leaf, count);
    assert_ok(tarn__node_write_parts(&leaf, parts, &test_error));
    assert_ok(tarn__node_read_part(&again, PART_RECORDS, bytes_of(&parts[PART_RECORDS]), NULL,
                                   &test_error));
    for (unsigned slot = 0; slot < NODE_SLOTS; slot++)
        assert_true(bytes_equal(leaf.records[slot], again.records[slot]));
    tarn__node_free(&again);
    tarn__buf_free(&parts[PART_DIRECTORY]);
    return parts[PART_RECORDS];
}

TEST(few_records_are_stored_plain_and_many_compressed)
{
    tarn__buf none = stored_records(0), few = stored_records(3), many = stored_records(NODE_SLOTS);

    assert_int_equal(none.size, sizeof(uint64_t) + sizeof(uint32_t));
    assert_int_equal(load_u64(few.data), 7);
    assert_int_equal(load_u64(many.data), 0);
    assert_true(many.size < NODE_SLOTS * 16);
    tarn__buf_free(&none);
    tarn__buf_free(&few);
    tarn__buf_free(&many);
}

TEST(compressed_records_that_are_cut_short_are_damage_even_with_a_right_checksum)
{
    tarn__buf whole = stored_records(NODE_SLOTS), cut = {0};

    for (size_t size = sizeof(uint64_t) + 1; size < whole.size - sizeof(uint32_t); size++) {
        index_node leaf = {0};

        tarn__buf_clear(&cut);
        assert_true(tarn__buf_append(&cut, whole.data, size));
        tarn__seal(&cut, PLACE);
        assert_fails(tarn__node_read_part(&leaf, PART_RECORDS, bytes_of(&cut), NULL, &test_error),
                     TARN_ERR_CORRUPT, "the index is damaged");
        tarn__node_free(&leaf);
    }
    tarn__buf_free(&cut);
    tarn__buf_free(&whole);
}
