/* The tests here run again on S3, with these exceptions. */
#include "support/test.h"
#include "support/warehouse.h"

RUN_AGAIN_ON_S3({"*_at_every_*", NULL}, {"*_survives_a_*", NULL}, {"*memory*_runs_out", NULL},
                {"*_runs_out_of_memory_*", NULL},
                {"a_tag_expires_by_its_own_time_*", "an object's time cannot be set"},
                {"orphans_are_old_*", "an object's time cannot be set, and S3 has no links"})
