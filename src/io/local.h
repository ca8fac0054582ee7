/* The local file system. Its slots take plain paths and `file:` URIs, and ignore `user`. */
#ifndef TARN_IO_LOCAL_H
#define TARN_IO_LOCAL_H

#include <tarn/sys/io.h>

extern const tarn_io_ops tarn__local_io;

#endif
