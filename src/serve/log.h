/* The server's log, on standard error. */
#ifndef TARN_SERVE_LOG_H
#define TARN_SERVE_LOG_H

/*
 * One line, after the time in UTC. Whatever is not printable ASCII becomes `\xNN`, so a client can
 * neither forge a line nor steer a terminal. A long line is cut.
 */
void serve_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Seconds on a clock that is never set, for durations. */
double serve_seconds(void);

#endif
