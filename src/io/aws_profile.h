/* AWS's shared files, ~/.aws/config and ~/.aws/credentials. */
#ifndef TARN_IO_AWS_PROFILE_H
#define TARN_IO_AWS_PROFILE_H

#include "io/s3.h"

/* The profile that an option or AWS_PROFILE names, or NULL for the default one. */
const char *tarn__aws_profile_name(const s3_client *client);

/*
 * A profile's settings from both files, with names in lower case. The credentials file wins. A
 * nested setting, or one from the profile's `services` section, is named as in `s3.endpoint_url`.
 * A missing file or profile gives no settings. Free `*out` after a failure too.
 */
tarn_status tarn__aws_profile_read(const s3_client *client, const char *name, tarn_options **out,
                                   tarn_error *err);

/* The same for the profile in use, where only its region and endpoints are wanted. */
tarn_status tarn__aws_profile_read_current(const s3_client *client, tarn_options **out,
                                           tarn_error *err);

#endif
