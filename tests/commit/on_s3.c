/* The tests here run again on S3, with these exceptions. */
#include "support/test.h"
#include "support/warehouse.h"

RUN_AGAIN_ON_S3({"*_at_any_step", NULL}, {"the_thousandth_commit_*", NULL},
                {"many_entries_stream_*", NULL})
