/* PostgreSQL's client library. */
#ifndef TARN_DYNAMIC_LIBPQ_H
#define TARN_DYNAMIC_LIBPQ_H

#include <libpq-fe.h>

#include "dynamic/library.h"

/* clang-format off */
#define LIBPQ_FUNCTIONS(F) \
    F(PQbackendPID) \
    F(PQclear) \
    F(PQcmdTuples) \
    F(PQconnectPoll) \
    F(PQconnectStartParams) \
    F(PQconnectionNeedsPassword) \
    F(PQconnectionUsedPassword) \
    F(PQconninfo) \
    F(PQconninfoFree) \
    F(PQconninfoParse) \
    F(PQconsumeInput) \
    F(PQenterPipelineMode) \
    F(PQerrorMessage) \
    F(PQfinish) \
    F(PQflush) \
    F(PQfname) \
    F(PQftype) \
    F(PQgetResult) \
    F(PQgetisnull) \
    F(PQgetlength) \
    F(PQgetvalue) \
    F(PQgssEncInUse) \
    F(PQisBusy) \
    F(PQnfields) \
    F(PQntuples) \
    F(PQpingParams) \
    F(PQpipelineSync) \
    F(PQreset) \
    F(PQresultErrorField) \
    F(PQresultStatus) \
    F(PQsendPrepare) \
    F(PQsendQueryParams) \
    F(PQsendQueryPrepared) \
    F(PQsetErrorVerbosity) \
    F(PQsetNoticeReceiver) \
    F(PQsetSingleRowMode) \
    F(PQsetnonblocking) \
    F(PQsocket) \
    F(PQsslInUse) \
    F(PQstatus)
/* clang-format on */

DECLARE_LIBRARY(libpq, LIBPQ_FUNCTIONS);

#endif
