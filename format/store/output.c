/* Stages a file, and writes straight to what cannot be replaced. */
#include "format/store/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool ppw_is_standard_output(const char *path)
{
    return !path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

bool ppw_is_same_file(const char *one, const char *other)
{
    struct stat first, second;

    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool ppw_output_open(struct ppw_output *output, const char *path, GError **error)
{
    struct stat status;

    *output = (struct ppw_output){ .name = path };
    if (ppw_is_standard_output(path)) {
        *output = (struct ppw_output){ .file = stdout, .name = "standard output" };
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        output->file = fopen(path, "we");
    } else {
        output->staged = true;
        if (!ppw_staging_open(&output->staging, path, NULL, true, error))
            return false;
        output->file = fdopen(dup(output->staging.fd), "w");
    }
    return output->file || ppw_store_fail_errno(error, path, "written", errno);
}

bool ppw_output_close(struct ppw_output *output, bool done, GError **error)
{
    if (done && (fflush(output->file) != 0 || ferror(output->file)) && errno != EPIPE)
        done = ppw_store_fail_errno(error, output->name, "written", errno);
    if (output->file && output->file != stdout)
        fclose(output->file);
    if (output->staged) {
        done = done && ppw_staging_publish(&output->staging, error);
        ppw_staging_close(&output->staging);
    }
    return done;
}
