/* Structs that start with `struct_size`, which callers may have compiled at another size. */
#ifndef TARN_BASE_SIZED_H
#define TARN_BASE_SIZED_H

#include <tarn/core.h>

/*
 * Copy the caller's struct into ours, with zero for the members that it lacks, or for all if it is
 * NULL. A newer caller's extra members must be zero: we would ignore what they ask for.
 */
tarn_status tarn__copy_sized(void *ours, size_t our_size, const void *theirs, tarn_error *err);

#endif
