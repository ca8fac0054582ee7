/* The tests here run again on S3, with these exceptions. */
#include "support/test.h"
#include "support/warehouse.h"

RUN_AGAIN_ON_S3({"a_drop_follows_no_link_*", "S3 has no symbolic links"})
