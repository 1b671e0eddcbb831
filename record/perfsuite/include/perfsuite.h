/* PerfSuite's status codes, as Parallel Performance Wizard provides them. */
#ifndef PERFSUITE_H
#define PERFSUITE_H

#define PS_SUCCESS 0
#define PS_FAILURE 1
#define PS_NOT_INITIALIZED 2
#define PS_ALREADY_INITIALIZED 3
#define PS_NOT_STARTED 4
#define PS_ALREADY_STARTED 5
#define PS_ALREADY_STOPPED 6
#define PS_INVALID_ARGUMENT 7
#define PS_INVALID_CONFIGURATION 8
#define PS_CONFLICT 9
#define PS_WRITE_FAILED 10
#define PS_NO_MEMORY 11

#ifdef __cplusplus
extern "C" {
#endif

/* The text is not to be changed or freed. */
char *ps_strerror(int status);

#ifdef __cplusplus
}
#endif

#endif
