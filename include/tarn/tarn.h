/** All of tarn. <tarn/core.h> gives the conventions that every header follows. */
#ifndef TARN_TARN_H
#define TARN_TARN_H

#include <tarn/arrow.h>
#include <tarn/batch.h>
#include <tarn/catalog.h>
#include <tarn/check.h>
#include <tarn/core.h>
#include <tarn/expire.h>
#include <tarn/files.h>
#include <tarn/filter.h>
#include <tarn/index.h>
#include <tarn/lock.h>
#include <tarn/migrate.h>
#include <tarn/options.h>
#include <tarn/plan.h>
#include <tarn/remedy.h>
#include <tarn/remote.h>
#include <tarn/rewrite.h>
#include <tarn/scan.h>
#include <tarn/schema.h>
#include <tarn/types.h>
#include <tarn/value.h>
#include <tarn/variant.h>
#include <tarn/versions.h>
#include <tarn/view.h>
#include <tarn/write.h>

#endif
