/* Credentials from a profile's `credential_process`. The command may hold a secret, and so may what
 * it writes to standard error, so no message shows either. */
#include "io/aws_sources.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/encoding.h"

#define MAX_OUTPUT_SIZE ((size_t)1 << 20)
#define POLL_MILLIS 50
#define EXIT_NOT_FOUND 127

typedef struct process {
    const s3_client *client;
    int64_t start_millis;
    pid_t id; /* 0 once it has been waited for */
    int output;
} process;

/* In a process group of its own, so that whatever the shell starts can be ended with it. */
static int spawn_with(posix_spawn_file_actions_t *files, const char *command, pid_t *id)
{
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    int code = posix_spawnattr_init(&attributes);

    if (code != 0)
        return code;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    code = posix_spawn(id, "/bin/sh", files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* 0, or an errno value. The command must not read the rows that tarn gets on standard input. */
static int spawn(const char *command, int output, pid_t *id)
{
    posix_spawn_file_actions_t files;
    int code = posix_spawn_file_actions_init(&files);

    if (code != 0)
        return code;
    if (posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) != 0 ||
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) != 0)
        code = ENOMEM;
    else
        code = spawn_with(&files, command, id);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

static tarn_status check_patience(const process *child, tarn_error *err)
{
    int64_t limit = child->client->settings.stall_millis;
    int64_t waited = tarn__steady_millis() - child->start_millis;

    if (waited >= CANCEL_CHECK_MS && cancel_is_requested(child->client->cancel->hook))
        return tarn__fail(err, TARN_ERR_CANCELLED, "cancelled while waiting for it");
    if (limit && waited >= limit)
        return tarn__fail(err, TARN_ERR_UNAVAILABLE, "it did not end within %lld ms",
                          (long long)limit);
    return TARN_OK;
}

static tarn_status read_output(const process *child, tarn__buf *text, tarn_error *err)
{
    tarn_status status;

    while ((status = check_patience(child, err)) == TARN_OK) {
        struct pollfd wanted = {child->output, POLLIN};
        char chunk[4096];

        if (poll(&wanted, 1, POLL_MILLIS) <= 0)
            continue;
        ssize_t size = read(child->output, chunk, sizeof chunk);

        if (size == 0)
            break;
        if (size < 0 && errno != EINTR)
            return tarn__fail_errno(err, errno, "cannot read its output");
        if (size > 0 && !tarn__buf_append(text, chunk, (size_t)size))
            return tarn__out_of_memory(err);
        if (text->size > MAX_OUTPUT_SIZE)
            return tarn__fail(err, TARN_ERR_PERMISSION, "it printed more than 1 MiB");
    }
    return status;
}

static tarn_status wait_for_exit(process *child, tarn_error *err)
{
    int result = 0; /* stays so in a host that reaps all children itself */

    while (waitpid(child->id, &result, WNOHANG) == 0) {
        tarn_status status = check_patience(child, err);

        if (status != TARN_OK)
            return status;
        tarn__sleep_millis(1);
    }
    child->id = 0;
    if (WIFSIGNALED(result))
        return tarn__fail(err, TARN_ERR_PERMISSION, "it was ended by signal %d", WTERMSIG(result));
    if (WEXITSTATUS(result) == EXIT_NOT_FOUND)
        return tarn__fail(err, TARN_ERR_PERMISSION, "the shell did not find its program");
    if (WEXITSTATUS(result) != 0)
        return tarn__fail(err, TARN_ERR_PERMISSION,
                          "it exited with status %d; run it yourself to see why",
                          WEXITSTATUS(result));
    return TARN_OK;
}

static tarn_status run(const s3_client *client, const char *command, tarn__buf *text,
                       tarn_error *err)
{
    process child = {client, tarn__steady_millis()};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return tarn__fail_errno(err, errno, "cannot start it");
    int code = spawn(command, ends[1], &child.id);

    child.output = ends[0];
    close(ends[1]);
    tarn_status status =
        code ? tarn__fail_errno(err, code, "cannot start it") : read_output(&child, text, err);
    close(ends[0]);
    if (status == TARN_OK)
        status = wait_for_exit(&child, err);
    if (code == 0 && child.id > 0) {
        kill(-child.id, SIGKILL);
        while (waitpid(child.id, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    return status;
}

tarn_status tarn__aws_from_process(aws_search *search, const char *command, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status = run(search->client, command, &text, err);

    if (status == TARN_OK)
        status = tarn__decode_text(&text, err);
    if (status == TARN_OK)
        status = tarn__buf_text(&text) ? tarn__aws_read_json(search, (char *)text.data, true, err)
                                       : tarn__out_of_memory(err);
    tarn__buf_free(&text);
    return tarn__context(err, status, "credential_process");
}
