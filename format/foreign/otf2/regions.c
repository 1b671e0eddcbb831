/* Regions and sites as they are first used, with the class that PPW's recorder would give them. */
#include "format/foreign/otf2/reading.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

struct rule {
    const char *pattern;
    enum ppw_region_class class;
    enum ppw_otf2_deed deed;
};

#define RULE(pattern, class, deed)                  \
    {                                               \
        pattern, PPW_CLASS_##class, PPW_OTF2_##deed \
    }

/* EZTrace calls every region a user's function, and a role does not tell a send from a receive. So
 * names decide first. The first pattern that matches holds. */
static const struct rule rules[] = {
    RULE("MPI_Init?(_thread)", GLOBAL_SYNC, STARTS_UP),
    RULE("MPI_?(I)neighbor_all*", PEER_SYNC, MEETS_NEIGHBOURS),
    RULE("MPI_Sendrecv?(_replace)", INBOUND, NO_DEED),
    RULE("MPI_?(I|P)?(B|S|R)send?(recv*|_init)", OUTBOUND, NO_DEED),
    RULE("MPI_?(I|P)?(M)@(recv|probe)?(_init)", INBOUND, NO_DEED),
    RULE("MPI_@(Start?(all)|Pready*|Buffer_detach|?(R)put|?(R)accumulate)", OUTBOUND, NO_DEED),
    RULE("MPI_@(?(R)get?(_accumulate)|Fetch_and_op|Compare_and_swap|Parrived)", INBOUND, NO_DEED),
    RULE("MPI_@(@(Wait|Test)?(any|all|some)|Cancel|Request_@(free|get_status))", PEER_SYNC,
         NO_DEED),
    RULE("MPI_?(I)@(barrier|bcast|?(all)gather?(v)|scatter?(v)|alltoall?(v|w)|?(all)reduce|"
         "reduce_scatter?(_block)|?(ex)scan)?(_init)",
         GLOBAL_SYNC, NO_DEED),
    RULE("MPI_@(Finalize|Abort|Comm_@(?(i)dup*|create?(_group)|split*|free|spawn*|accept|"
         "?(dis)connect|join)|Cart_@(create|sub)|?(Dist_)graph_create*|Intercomm_@(create|merge)|"
         "Win_@(create?(_dynamic)|allocate*|free|fence))",
         GLOBAL_SYNC, NO_DEED),
    RULE("MPI_Win_?(un)lock*", LOCK, NO_DEED),
    RULE("MPI_Win_post", PEER_SYNC, POSTS_WINDOW),
    RULE("MPI_Win_start", PEER_SYNC, STARTS_ACCESS),
    RULE("MPI_Win_complete", PEER_SYNC, ENDS_ACCESS),
    RULE("MPI_Win_@(wait|test)", PEER_SYNC, AWAITS_WINDOW),
    RULE("MPI_Win_flush*", PEER_SYNC, NO_DEED),
    RULE("MPI_File_*", IO, NO_DEED),
    RULE("@(shmem_init?(_thread)|start_pes)", GLOBAL_SYNC, STARTS_UP),
    RULE("shmem_@(finalize|barrier*|sync*|*broadcast*|*collect*|*alltoall*|*_to_all|*_reduce)",
         GLOBAL_SYNC, NO_DEED),
    RULE("shmem_*_lock", LOCK, NO_DEED),
    RULE("shmem_*@(wait*|test*|fence|quiet)", PEER_SYNC, NO_DEED),
    RULE("shmem_*@(get*|_g|fetch*|swap|fadd|finc)", INBOUND, NO_DEED),
    RULE("shmem_*@(put*|_p|atomic_*|_add|_inc|_set)", OUTBOUND, NO_DEED),
    RULE("pthread_create", PEER_SYNC, STARTS_THREAD),
    RULE("pthread_join", PEER_SYNC, JOINS_THREAD),
    RULE("pthread_@(mutex_|spin_|rwlock_rd|rwlock_wr)lock", LOCK, LOCKS),
    RULE("pthread_@(mutex|spin|rwlock)_unlock", LOCK, UNLOCKS),
    RULE("pthread_@(mutex|spin|rwlock)_@(try|timed)*", LOCK, NO_DEED),
    RULE("pthread_barrier_wait", GLOBAL_SYNC, MEETS_THREADS),
    RULE("@(pthread_cond_@(?(timed)wait|signal|broadcast)|sem_@(?(timed)wait|post))", PEER_SYNC,
         NO_DEED),
    RULE("omp_@(set|unset|test)_?(nest_)lock", LOCK, NO_DEED),
    RULE("OpenMP @(Set|Unset|Test) ?(Nest )Lock", LOCK, NO_DEED),
    RULE("OpenMP ?(implicit )barrier", GLOBAL_SYNC, MEETS_TEAM),
    RULE("OpenMP Task?( )wait", PEER_SYNC, NO_DEED),
    RULE("@(EZTrace finalize|TRACE BUFFER FLUSH)", RECORDER, NO_DEED),
};

static struct rule rule_of_role(const struct ppw_otf2_region *region)
{
    bool is_openmp = region->paradigm == OTF2_PARADIGM_OPENMP;
    static const struct rule by_role[] = {
        [OTF2_REGION_ROLE_CRITICAL] = RULE("", LOCK, NO_DEED),
        [OTF2_REGION_ROLE_ORDERED] = RULE("", LOCK, NO_DEED),
        [OTF2_REGION_ROLE_BARRIER... OTF2_REGION_ROLE_IMPLICIT_BARRIER] =
            RULE("", GLOBAL_SYNC, MEETS_TEAM),
        [OTF2_REGION_ROLE_TASK] = RULE("", COMPUTE, RUNS_TASK),
        [OTF2_REGION_ROLE_TASK_UNTIED] = RULE("", COMPUTE, RUNS_TASK),
        [OTF2_REGION_ROLE_TASK_WAIT] = RULE("", PEER_SYNC, NO_DEED),
        [OTF2_REGION_ROLE_COLL_ONE2ALL... OTF2_REGION_ROLE_COLL_OTHER] =
            RULE("", GLOBAL_SYNC, NO_DEED),
        [OTF2_REGION_ROLE_FILE_IO] = RULE("", IO, NO_DEED),
        [OTF2_REGION_ROLE_FILE_IO_METADATA] = RULE("", IO, NO_DEED),
        [OTF2_REGION_ROLE_POINT2POINT] = RULE("", PEER_SYNC, NO_DEED),
        [OTF2_REGION_ROLE_RMA... OTF2_REGION_ROLE_DATA_TRANSFER] = RULE("", OUTBOUND, NO_DEED),
        [OTF2_REGION_ROLE_THREAD_CREATE] = RULE("", PEER_SYNC, STARTS_THREAD),
        [OTF2_REGION_ROLE_THREAD_WAIT] = RULE("", PEER_SYNC, JOINS_THREAD),
        [OTF2_REGION_ROLE_ALLOCATE... OTF2_REGION_ROLE_REALLOCATE] = RULE("", MEMORY, NO_DEED),
    };
    struct rule rule =
        region->role < G_N_ELEMENTS(by_role) ? by_role[region->role] : (struct rule){ 0 };

    if (rule.deed == PPW_OTF2_MEETS_TEAM && !is_openmp)
        rule.deed = PPW_OTF2_NO_DEED;
    return rule;
}

static struct rule rule_of(const struct ppw_otf2_region *region, const char *name)
{
    char bare[64];

    /* Fortran's names may keep their underscore. A longer name is no runtime's. */
    if (region->paradigm != OTF2_PARADIGM_COMPILER &&
        g_strlcpy(bare, name, sizeof bare) < sizeof bare) {
        if (g_str_has_suffix(bare, "_"))
            bare[strlen(bare) - 1] = '\0';
        for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
            if (fnmatch(rules[i].pattern, bare, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
                return rules[i];
    }
    return rule_of_role(region);
}

static enum ppw_region_kind kind_of(const struct ppw_otf2_region *region, struct rule rule)
{
    switch (rule.class == PPW_CLASS_COMPUTE ? region->paradigm : OTF2_PARADIGM_MPI) {
    case OTF2_PARADIGM_MPI:
    case OTF2_PARADIGM_OPENMP:
    case OTF2_PARADIGM_PTHREAD:
    case OTF2_PARADIGM_SHMEM:
        return PPW_REGION_OPERATION;
    default:
        return region->flags & OTF2_REGION_FLAG_PHASE ? PPW_REGION_PHASE : PPW_REGION_FUNCTION;
    }
}

/* A file without a line is a placeholder, such as "MPI". */
static uint32_t file_of(struct ppw_otf2_reading *run, OTF2_StringRef name, uint32_t *line)
{
    const char *path = ppw_otf2_string(run->archive, name);
    void *id;

    if (!*path || !*line || *line > INT32_MAX) {
        *line = 0;
        return PPW_NO_ID;
    }
    if (!g_hash_table_lookup_extended(run->files, path, NULL, &id)) {
        id = GUINT_TO_POINTER(ppw_writer_add_file(run->import->writer, path));
        g_hash_table_insert(run->files, (void *)path, id);
    }
    return GPOINTER_TO_UINT(id);
}

uint32_t ppw_otf2_file_at(struct ppw_otf2_reading *run, uint32_t place, uint32_t *line)
{
    const struct ppw_otf2_place *found =
        place ? ppw_otf2_definition(run->archive, PPW_OTF2_PLACES, place - 1) : NULL;

    *line = found ? found->line : 0;
    return found ? file_of(run, found->file, line) : PPW_NO_ID;
}

/* EZTrace defines each region anew in each process. Those with a `serial` stay apart. */
static struct ppw_otf2_callee *intern(struct ppw_otf2_reading *run, const struct ppw_region *region,
                                      enum ppw_otf2_deed deed, uint64_t serial)
{
    g_autofree char *key = g_strdup_printf("%" PRIu64 " %u %u %d %d %s", serial, region->file,
                                           region->line, region->class, region->kind, region->name);
    struct ppw_otf2_callee *callee = g_hash_table_lookup(run->callees, key);

    if (!callee) {
        callee = g_new(struct ppw_otf2_callee, 1);
        *callee = (struct ppw_otf2_callee){ ppw_builder_add_region(run->builder, region),
                                            region->class, deed, .site = PPW_NO_ID };
        g_hash_table_insert(run->callees, g_steal_pointer(&key), callee);
    }
    return callee;
}

struct ppw_otf2_callee *ppw_otf2_named_callee(struct ppw_otf2_reading *run, const char *name,
                                              enum ppw_region_class class,
                                              enum ppw_region_kind kind)
{
    struct ppw_region region = { name, class, kind, PPW_NO_ID, .module = PPW_NO_ID };

    return intern(run, &region, PPW_OTF2_NO_DEED, 0);
}

static bool take_own_description(const char *text, struct ppw_region *region)
{
    unsigned class, kind, visibility, throttled;

    /* NOLINTNEXTLINE(cert-err34-c): the ranges are checked. */
    if (sscanf(text, PPW_OTF2_REGION_FORMAT, &class, &kind, &visibility, &throttled) != 4 ||
        class >= PPW_CLASS_COUNT || kind >= PPW_REGION_KIND_COUNT || visibility > PPW_INVISIBLE)
        return false;
    region->class = class;
    region->kind = kind;
    region->visibility = visibility;
    region->throttled = throttled;
    return true;
}

static struct ppw_otf2_callee *resolve(struct ppw_otf2_reading *run, OTF2_RegionRef id,
                                       const struct ppw_otf2_region *defined)
{
    const char *name = ppw_otf2_string(run->archive, defined->name);
    struct ppw_region region = { *name ? name : "(unnamed)", .line = defined->line,
                                 .module = PPW_NO_ID };

    region.file = file_of(run, defined->file, &region.line);
    if (run->archive->is_own &&
        take_own_description(ppw_otf2_string(run->archive, defined->description), &region))
        return intern(run, &region, PPW_OTF2_NO_DEED, 1 + (uint64_t)id);

    struct rule rule = rule_of(defined, name);

    region.class = rule.class;
    region.kind = kind_of(defined, rule);
    return intern(run, &region, rule.deed, 0);
}

struct ppw_otf2_callee *ppw_otf2_find_callee(struct ppw_otf2_reading *run, OTF2_RegionRef id)
{
    struct ppw_otf2_region *defined = ppw_otf2_definition(run->archive, PPW_OTF2_REGIONS, id);

    if (defined && !defined->callee)
        defined->callee = resolve(run, id, defined);
    if (defined)
        return defined->callee;

    g_autofree char *name = g_strdup_printf("(undefined region %u)", id);

    return ppw_otf2_named_callee(run, name, PPW_CLASS_COMPUTE, PPW_REGION_FUNCTION);
}

uint32_t ppw_otf2_find_site(struct ppw_otf2_reading *run, struct ppw_otf2_callee *callee,
                            uint32_t place)
{
    uint64_t key = ppw_otf2_pair(callee->region, place);
    uint64_t found = ppw_otf2_find_number(run->sites, key);

    if (!found) {
        struct ppw_site site = { .region = callee->region };

        site.file = ppw_otf2_file_at(run, place, &site.line);
        found =
            ppw_otf2_keep_number(run->sites, key, 1 + ppw_builder_add_site(run->builder, &site));
    }
    callee->place = place;
    return callee->site = found - 1;
}
