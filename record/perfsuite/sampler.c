/* A timer of the thread's CPU time takes samples, or empties the rings in which the engine's events
 * leave theirs. It ticks through suspensions, so that short stretches get their share. */
#include "record/perfsuite/sampler.h"

#include "record/perfsuite/report.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* Harmless to a program that sets every signal back to its default. */
#define TICK SIGURG
#define DRAIN_MICROSECONDS 2000
#define LARGEST_RING_BYTES (512u << 10)
#define SMALLEST_RING_BYTES (64u << 10)

static PPW_THREAD_LOCAL struct ppw_ps_sampler *mine;
static struct sigaction programs_action;

static void add_hits(struct ppw_ps_sampler *sampler, uint64_t address, uint64_t count)
{
    ppw_map_set(&sampler->hits, address, 0, ppw_map_get(&sampler->hits, address, 0) + count);
    sampler->total += count;
}

static void drain_ring(struct ppw_ps_sampler *sampler, struct perf_event_mmap_page *page)
{
    const uint64_t *words = (const uint64_t *)((const char *)page + page->data_offset);
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) / sizeof *words;
    uint64_t mask = page->data_size / sizeof *words - 1;
    struct perf_event_header header;

    for (uint64_t at = page->data_tail / sizeof *words; at < head;
         at += header.size / sizeof *words) {
        memcpy(&header, &words[at & mask], sizeof header);
        if (header.type == PERF_RECORD_SAMPLE)
            add_hits(sampler, words[(at + 1) & mask], 1);
        else if (header.type == PERF_RECORD_LOST)
            sampler->total += words[(at + 2) & mask];
    }
    __atomic_store_n(&page->data_tail, head * sizeof *words, __ATOMIC_RELEASE);
}

static void drain(struct ppw_ps_sampler *sampler)
{
    for (uint32_t i = 0; i < sampler->counting->part_count; i++)
        if (sampler->counting->parts[i].is_sampled)
            drain_ring(sampler, sampler->counting->parts[i].page);
}

static uint64_t program_counter(const ucontext_t *context)
{
#ifdef __x86_64__
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#else
    return context->uc_mcontext.pc;
#endif
}

static void on_tick(int signal, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &programs_action) {
        if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN)
            return;
        if (programs_action.sa_flags & SA_SIGINFO)
            programs_action.sa_sigaction(signal, info, context);
        else
            programs_action.sa_handler(signal);
    } else if (mine) {
        ppw_mutex_lock(&mine->lock);
        drain(mine);
        if (mine->is_on && !mine->setup->plan.count)
            add_hits(mine, program_counter(context), 1 + (uint64_t)info->si_overrun);
        ppw_mutex_unlock(&mine->lock);
    }
}

static void handle_ticks(void)
{
    struct sigaction action = { .sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART };

    sigfillset(&action.sa_mask);
    sigaction(TICK, &action, &programs_action);
}

static struct timespec as_timespec(uint64_t microseconds)
{
    return (struct timespec){ (time_t)(microseconds / 1000000),
                              (long)(microseconds % 1000000 * 1000) };
}

static bool start_timer(struct ppw_ps_sampler *sampler, uint64_t microseconds)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Without a chance start, a thread shorter than the period would never have a sample. */
    uint64_t first = 1 + ppw_hash((uint64_t)ppw_ps_now_ns(), 0) % microseconds;
    struct itimerspec times = { as_timespec(microseconds), as_timespec(first) };
    struct sigevent event = { .sigev_value.sival_ptr = &programs_action,
                              .sigev_signo = TICK,
                              .sigev_notify = SIGEV_THREAD_ID,
                              ._sigev_un._tid = (pid_t)PPW_SYSCALL(SYS_gettid) };

    pthread_once(&once, handle_ticks);
    if (PPW_SYSCALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) < 0)
        return false;
    mine = sampler;
    PPW_SYSCALL(SYS_timer_settime, sampler->timer, 0, &times);
    return true;
}

static bool has_rings(const struct ppw_counting *counting)
{
    for (uint32_t i = 0; i < counting->part_count; i++)
        if (!counting->parts[i].is_sampled)
            return false;
    return counting->part_count || !counting->plan->count;
}

bool ppw_ps_sampler_open(struct ppw_ps_sampler *sampler, const struct ppw_ps_setup *setup,
                         struct ppw_counting *counting, struct ppw_counting_options options)
{
    uint64_t threshold = setup->list.threshold;

    *sampler = (struct ppw_ps_sampler){
        setup, counting, { .sample_period = threshold, .sample_type = PERF_SAMPLE_IP }, .timer = -1
    };
    options.sampling = &sampler->attributes;
    /* Rings are locked memory, of which a user has little. */
    options.ring_bytes = threshold < 1000 ? LARGEST_RING_BYTES : SMALLEST_RING_BYTES;
    for (; options.ring_bytes >= (size_t)getpagesize(); options.ring_bytes /= 2) {
        ppw_counting_open(counting, &setup->plan, &options);
        if (has_rings(counting) &&
            start_timer(sampler, setup->plan.count ? DRAIN_MICROSECONDS : threshold))
            return true;
        ppw_counting_close(counting);
    }
    ppw_ps_say("the system will not sample %s for this thread", setup->list.names[0]);
    return false;
}

void ppw_ps_sampler_close(struct ppw_ps_sampler *sampler, bool is_forked)
{
    if (!is_forked)
        PPW_SYSCALL(SYS_timer_delete, sampler->timer);
    mine = NULL;
    ppw_map_clear(&sampler->hits);
}

static void set_hex(ppw_xml *element, const char *name, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRIx64, number);
    ppw_xml_set(element, name, text);
}

static void set_build_id(ppw_xml *element, const char *notes, size_t size, size_t alignment)
{
    char text[129] = "";

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t body = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;

        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof text / 2 &&
            !strcmp((const char *)(note + 1), "GNU")) {
            for (size_t i = 0; i < note->n_descsz; i++)
                snprintf(text + 2 * i, 3, "%02x", (unsigned char)notes[body + i]);
            ppw_xml_set(element, "buildid", text);
            return;
        }
        at = (body + note->n_descsz + alignment - 1) & -alignment;
    }
}

/* Returns its <samples>. Without a module it stands for the kernel and code that has gone. */
static ppw_xml *add_module(ppw_xml *data, const struct dl_phdr_info *module)
{
    ppw_xml *element = ppw_xml_add(data, "module");
    char path[PATH_MAX] = "??";

    if (module && !*module->dlpi_name)
        PPW_SYSCALL(SYS_readlinkat, -1, "/proc/self/exe", memset(path, 0, 2), sizeof path - 1);
    ppw_xml_set(element, "file", module && *module->dlpi_name ? module->dlpi_name : path);
    set_hex(element, "offset", module ? module->dlpi_addr : 0);
    for (int i = 0; module && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

        if (segment->p_type == PT_NOTE && !ppw_xml_get(element, "buildid"))
            set_build_id(element, (const char *)(module->dlpi_addr + segment->p_vaddr),
                         segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    }
    return ppw_xml_add(element, "samples");
}

static bool holds(const struct dl_phdr_info *module, uint64_t address)
{
    for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
         at++)
        if (at->p_type == PT_LOAD && address - module->dlpi_addr - at->p_vaddr < at->p_memsz)
            return true;
    return false;
}

struct listing {
    ppw_xml *data;
    struct ppw_map *hits;
};

/* An entry's second key marks it as listed, until the last call, which has no module. */
static int list_module(struct dl_phdr_info *module, size_t size, void *data)
{
    const struct listing *listing = data;
    ppw_xml *samples = NULL;

    (void)size;
    for (uint32_t i = 0; i < listing->hits->capacity; i++) {
        struct ppw_map_entry *hit = &listing->hits->entries[i];

        if (hit->value && !hit->b && (!module || holds(module, hit->a))) {
            samples = samples ? samples : add_module(listing->data, module);
            set_hex(ppw_xml_add_text(samples, "sample", "%" PRIuPTR, hit->value), "pc", hit->a);
            hit->b = 1;
        }
        if (!module)
            hit->b = 0;
    }
    return 0;
}

void ppw_ps_add_profile(ppw_xml *report, struct ppw_ps_sampler *sampler)
{
    const struct ppw_ps_setup *setup = sampler->setup;
    struct listing listing = { ppw_xml_add(report, "hwpcprofiledata"), &sampler->hits };
    ppw_xml *info = ppw_xml_add(listing.data, "profileinfo");
    ppw_xml *event = ppw_xml_add(info, "profileevent");
    bool is_timer = !setup->plan.count;

    ppw_xml_set(listing.data, "class", is_timer ? "itimer" : "PAPI");
    ppw_xml_set(event, "domain", is_timer ? "all" : setup->list.domain);
    ppw_xml_set(event, "type", ppw_event_type(setup->list.names[0]));
    ppw_xml_set(event, "name", setup->list.names[0]);
    ppw_xml_set(event, "derived", !is_timer && setup->plan.counters->is_derived ? "yes" : "no");
    ppw_xml_add_text(info, "threshold", "%" PRIu64, setup->list.threshold);
    ppw_mutex_lock(&sampler->lock);
    drain(sampler);
    ppw_xml_add_text(info, "totalsamples", "%" PRIu64, sampler->total);
    dl_iterate_phdr(list_module, &listing);
    list_module(NULL, 0, &listing);
    ppw_mutex_unlock(&sampler->lock);
}
