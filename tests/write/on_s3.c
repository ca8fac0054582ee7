/* The tests here run again on S3, with these exceptions. */
#include "support/test.h"
#include "support/warehouse.h"

RUN_AGAIN_ON_S3({"*_at_every_*", NULL}, {"a_lost_connection_*", NULL},
                {"generated_documents_*", NULL})
