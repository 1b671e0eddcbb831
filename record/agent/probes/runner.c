/* probe-runner: loads a third party's probe and is its host, so that a fault in it ends only this
 * process. */
#include "record/agent/probes/relay.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define FIRST_OPTION 5
#define SET_TEXT(field, text) set_text(field, sizeof(field), text)
/* A copy, as this release knows the struct, of one that a probe made. */
#define SIZED(copy, given) take_sized(&(copy), sizeof(copy), given, #copy)

static struct ppw_relay_message message;
static char failure[PPW_RELAY_TEXT];
static char **options;
static int poller;
static int32_t counter_count;
static bool is_stream_open[PPW_RELAY_MAX_STREAMS];

static void set_text(char *field, size_t size, const char *text)
{
    snprintf(field, size, "%s", text ? text : "");
}

static void send_message(enum ppw_relay_kind kind, size_t payload)
{
    size_t size = offsetof(struct ppw_relay_message, text) + payload;

    message.kind = kind;
    while (send(PPW_RELAY_DESCRIPTOR, &message, size, MSG_NOSIGNAL) < 0)
        if (errno != EINTR)
            _exit(1);
}

static __attribute__((format(printf, 1, 2), noreturn)) void give_up(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    send_message(PPW_RELAY_FAILED, sizeof message.text);
    _exit(1);
}

static void take_sized(void *copy, size_t size, const void *given, const char *what)
{
    size_t given_size = given ? *(const size_t *)given : 0;

    if (given_size <= sizeof given_size)
        give_up("its %s has no size; set the member `size` to the size of the struct", what);
    memset(copy, 0, size);
    memcpy(copy, given, given_size < size ? given_size : size);
}

static const char *option(struct ppw_probe_host *host, const char *name, uint32_t nth)
{
    size_t length = strlen(name);

    (void)host;
    for (char **given = options; *given; given++)
        if (!strncasecmp(*given, name, length) && (*given)[length] == '=' && !nth--)
            return *given + length + 1;
    return NULL;
}

static int32_t add_counter(struct ppw_probe_host *host, const struct ppw_probe_counter *given)
{
    struct ppw_probe_counter counter;

    (void)host;
    SIZED(counter, given);
    if (counter_count == PPW_PROBE_MAX_COUNTERS)
        return -1;
    message.set = counter.set;
    message.counter.kind = counter.kind;
    message.counter.owner = counter.owner;
    SET_TEXT(message.name, counter.name);
    SET_TEXT(message.counter.unit, counter.unit);
    SET_TEXT(message.counter.source, counter.source);
    SET_TEXT(message.counter.problem, counter.problem);
    send_message(PPW_RELAY_COUNTER, sizeof message.counter);
    return counter_count++;
}

static int32_t open_stream(struct ppw_probe_host *host, const struct ppw_probe_stream *given)
{
    struct ppw_probe_stream stream;
    bool *unused = memchr(is_stream_open, false, sizeof is_stream_open);

    SIZED(stream, given);
    if (!unused)
        return -1;
    *unused = true;
    message.stream = (int32_t)(unused - is_stream_open);
    message.time_ns = stream.start_ns ? stream.start_ns : host->now_ns;
    message.identity.owner = stream.owner;
    message.identity.cpu = stream.cpu;
    message.identity.pid = stream.pid;
    message.identity.tid = stream.tid;
    SET_TEXT(message.name, stream.name);
    send_message(PPW_RELAY_STREAM, sizeof message.identity);
    return message.stream;
}

/* False for the stream that was refused. */
static bool address(int32_t stream)
{
    if (stream != -1 && ((uint32_t)stream >= PPW_RELAY_MAX_STREAMS || !is_stream_open[stream]))
        give_up("it used stream %d, which is not open", stream);
    message.stream = stream;
    return stream != -1;
}

static void rename_stream(struct ppw_probe_host *host, int32_t stream, const char *name)
{
    (void)host;
    SET_TEXT(message.name, name);
    if (address(stream))
        send_message(PPW_RELAY_RENAME, 0);
}

static void close_stream(struct ppw_probe_host *host, int32_t stream)
{
    (void)host;
    if (!address(stream))
        return;
    is_stream_open[stream] = false;
    send_message(PPW_RELAY_STREAM_END, 0);
}

static void report(struct ppw_probe_host *host, const struct ppw_probe_reading *given)
{
    struct ppw_probe_reading reading;

    SIZED(reading, given);
    if (reading.count > PPW_PROBE_MAX_COUNTERS)
        give_up("it reported %u values at once; the most is %d", reading.count,
                PPW_PROBE_MAX_COUNTERS);
    if (!address(reading.stream) || !reading.count)
        return;
    message.count = reading.count;
    message.set = reading.set;
    message.time_ns = reading.time_ns ? reading.time_ns : host->now_ns;
    memcpy(message.values, reading.values, reading.count * sizeof *reading.values);
    send_message(PPW_RELAY_READING, reading.count * sizeof *reading.values);
}

static void emit(struct ppw_probe_host *host, const struct ppw_probe_event *given)
{
    struct ppw_probe_event event;

    SIZED(event, given);
    if (event.count > PPW_PROBE_MAX_FIELDS)
        give_up("it emitted an event of %u fields; the most is %d", event.count,
                PPW_PROBE_MAX_FIELDS);
    if (!address(event.stream))
        return;
    message.count = event.count;
    message.time_ns = event.time_ns ? event.time_ns : host->now_ns;
    SET_TEXT(message.name, event.name);
    for (uint32_t i = 0; i < event.count; i++) {
        const struct ppw_probe_field *field = &event.fields[i];

        message.fields[i].type = field->type;
        message.fields[i].number = field->number;
        SET_TEXT(message.fields[i].name, field->name);
        SET_TEXT(message.fields[i].text, field->type == PPW_PROBE_TEXT ? field->text : NULL);
    }
    send_message(PPW_RELAY_EVENT, event.count * sizeof *message.fields);
}

static int watch(struct ppw_probe_host *host, int descriptor)
{
    struct epoll_event wish = { .events = EPOLLIN | EPOLLET, .data.fd = descriptor };

    (void)host;
    return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &wish) ? errno : 0;
}

static __attribute__((format(printf, 2, 3))) void notice(struct ppw_probe_host *host,
                                                         const char *format, ...)
{
    va_list arguments;

    (void)host;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    send_message(PPW_RELAY_NOTICE, sizeof message.text);
}

static __attribute__((format(printf, 2, 3))) int fail(struct ppw_probe_host *host,
                                                      const char *format, ...)
{
    va_list arguments;

    (void)host;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    return -1;
}

static void load(struct ppw_probe *probe, const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    const struct ppw_probe *given = library ? dlsym(library, "ppw_probe") : NULL;
    struct ppw_probe ppw_probe;

    if (!library)
        give_up("%s", dlerror());
    if (!given)
        give_up("it does not define `ppw_probe`, so it is no probe");
    SIZED(ppw_probe, given);
    *probe = ppw_probe;
    if (probe->version != PPW_PROBE_VERSION)
        give_up("it is for version %u of the interface, and this agent has version %d; build it "
                "again with this agent's ppw_probe.h",
                probe->version, PPW_PROBE_VERSION);
    if (!probe->read)
        give_up("its `ppw_probe` has no function `read`");
    message.probe.rank = probe->rank;
    SET_TEXT(message.name, probe->name);
    SET_TEXT(message.probe.description, probe->description);
    SET_TEXT(message.probe.needs, probe->needs);
    SET_TEXT(message.probe.options, probe->options);
    SET_TEXT(message.probe.answers, probe->answers);
    send_message(PPW_RELAY_PROBE, sizeof message.probe);
}

static void tell_failure(void)
{
    SET_TEXT(message.text, *failure ? failure : "it failed, and did not say why");
    send_message(PPW_RELAY_FAILED, sizeof message.text);
}

/* False once the agent has no more calls. */
static bool answer(const struct ppw_probe *probe, struct ppw_probe_host *host, bool *is_open)
{
    struct ppw_relay_call call;
    int status = 0;

    if (recv(PPW_RELAY_DESCRIPTOR, &call, sizeof call, 0) != sizeof call ||
        call.step == PPW_RELAY_CLOSE)
        return false;
    host->now_ns = call.now_ns;
    host->slowdown = call.slowdown;
    *is_open |= call.step == PPW_RELAY_OPEN;
    if (call.step == PPW_RELAY_READ)
        status = probe->read(host, call.moment);
    else if (call.step == PPW_RELAY_OPEN ? probe->open : probe->check)
        status = (call.step == PPW_RELAY_OPEN ? probe->open : probe->check)(host);
    if (status)
        tell_failure();
    else
        send_message(PPW_RELAY_DONE, 0);
    return !status;
}

static bool drain(const struct ppw_probe *probe, struct ppw_probe_host *host)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    host->now_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    if (!probe->drain || !probe->drain(host))
        return true;
    tell_failure();
    return false;
}

static void serve(const struct ppw_probe *probe, struct ppw_probe_host *host)
{
    struct epoll_event event = { .events = EPOLLIN, .data.fd = PPW_RELAY_DESCRIPTOR };
    bool is_open = false;

    poller = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_ctl(poller, EPOLL_CTL_ADD, PPW_RELAY_DESCRIPTOR, &event))
        give_up("cannot wait for the agent: %s", strerror(errno));
    for (bool goes_on = true; goes_on;) {
        if (epoll_wait(poller, &event, 1, -1) < 1)
            goes_on = errno == EINTR;
        else if (event.data.fd == PPW_RELAY_DESCRIPTOR)
            goes_on = answer(probe, host, &is_open);
        else
            goes_on = drain(probe, host);
    }
    if (is_open && probe->close)
        probe->close(host);
}

int main(int argc, char **argv)
{
    struct ppw_probe probe;

    if (argc < FIRST_OPTION || fcntl(PPW_RELAY_DESCRIPTOR, F_SETFD, FD_CLOEXEC)) {
        fputs("probe-runner is a part of ppw-agent, which starts it\n", stderr);
        return 2;
    }

    struct ppw_probe_host host = { .size = sizeof host,
                                   .pid = (int32_t)strtol(argv[2], NULL, 10),
                                   .is_before_exec = *argv[3] == '1',
                                   .is_system_wide = *argv[4] == '1',
                                   .slowdown = 1,
                                   .option = option,
                                   .add_counter = add_counter,
                                   .open_stream = open_stream,
                                   .rename_stream = rename_stream,
                                   .close_stream = close_stream,
                                   .report = report,
                                   .emit = emit,
                                   .watch = watch,
                                   .notice = notice,
                                   .fail = fail };

    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a probe that hangs would not see the agent go */
    options = argv + FIRST_OPTION;
    load(&probe, argv[1]);
    serve(&probe, &host);
    return 0;
}
