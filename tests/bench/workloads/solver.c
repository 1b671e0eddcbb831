/* solver RANKS STEPS CELLS, on the stage: a stencil on a torus of ranks. Each step has some work,
 * a halo exchange with four neighbours, and a reduction. The result is the time in flux(). */
#include "tests/bench/workloads/stage_lane.h"

#define SIDES 4
#define HALO_BYTES 4096
#define SET_UP_NS 200000
#define CELL_EVENTS 6
#define CELL_NS 256    /* more than one takes */
#define UNEVEN_NS 8192 /* the most by which ranks differ in a step */
#define LATENCY_NS 3000
#define EXCHANGE_NS 10000

#define FUNCTION static __attribute__((noinline)) void
#define UNHOOKED static inline __attribute__((always_inline, no_instrument_function)) void
#define LEAF(name)                 \
    FUNCTION name(void)            \
    {                              \
        stage_ns += 10 * __LINE__; \
    }
#define PART(name, first, second, third) \
    LEAF(first)                          \
    LEAF(second)                         \
    LEAF(third)                          \
    FUNCTION name(void)                  \
    {                                    \
        first();                         \
        second();                        \
        third();                         \
        stage_ns += __LINE__;            \
    }

PART(configure, parse_options, read_deck, check_deck)
PART(build_mesh, place_nodes, link_faces, measure_cells)
PART(partition, weigh_cells, cut_graph, number_ghosts)
PART(assemble, add_mass, add_stiffness, add_boundary)
PART(precondition, order_rows, factor_blocks, scale_rows)
PART(initialise, set_density, set_velocity, set_pressure)
PART(summarise, sum_mass, sum_energy, find_extremes)
PART(write_results, gather_fields, compress_fields, write_header)
LEAF(pack_halo)
LEAF(unpack_halo)

static uint32_t width; /* of the torus */
static uint64_t noise;
static int64_t flux_ns;
static uint32_t cell_node, flux_nodes[2];

UNHOOKED spend_in_flux(void)
{
    noise = noise * UINT64_C(6364136223846793005) + 1;
    stage_ns += 60 + (int64_t)(noise >> 62) * 10;
    flux_ns += 60 + (int64_t)(noise >> 62) * 10;
}

FUNCTION flux(unsigned axis)
{
    flux_nodes[axis] = ppw_lane_top(stage_lane)->node;
    spend_in_flux();
}

FUNCTION relax_cell(void)
{
    cell_node = ppw_lane_top(stage_lane)->node;
    flux(0);
    flux(1);
    stage_ns += 40;
}

UNHOOKED relax_cell_without_hooks(void)
{
    stage_enter(cell_node);
    for (unsigned axis = 0; axis < 2; axis++) {
        stage_enter(flux_nodes[axis]);
        spend_in_flux();
        stage_leave();
    }
    stage_ns += 40;
    stage_leave();
}

/* From a step's start, until a rank has done its work. Its neighbours must know that too. */
static int64_t work_ns(uint32_t rank, long step, long cells)
{
    uint64_t mixed = (rank + UINT64_C(1)) * (uint64_t)(step + 3) * UINT64_C(0x9e3779b97f4a7c15);

    return cells * CELL_NS + (int64_t)(mixed >> 32) % (UNEVEN_NS + cells * CELL_NS / 8);
}

FUNCTION relax(long cells, int64_t until_ns)
{
    while (cells--)
        if (cell_node && stage_has_room(CELL_EVENTS))
            relax_cell_without_hooks();
        else
            relax_cell();
    stage_ns = until_ns;
}

/* Side ^ 1 is the opposite one. */
static uint32_t neighbour(unsigned side)
{
    uint32_t distance = (side < 2 ? 1 : width) % stage_ranks;

    return (stage_rank + (side % 2 ? distance : stage_ranks - distance)) % stage_ranks;
}

FUNCTION exchange_halo(long step, long cells, int64_t start_ns)
{
    struct message received[SIDES];
    int64_t last_ns = 0;

    for (unsigned side = 0; side < SIDES; side++) {
        int64_t done_ns = work_ns(neighbour(side), step, cells);

        received[side] = (struct message){ neighbour(side), side ^ 1, HALO_BYTES };
        last_ns = done_ns > last_ns ? done_ns : last_ns;
        mpi_irecv(&received[side]);
    }
    pack_halo();
    for (unsigned side = 0; side < SIDES; side++)
        mpi_isend(&(struct message){ neighbour(side), side, HALO_BYTES });
    mpi_waitall(received, SIDES, start_ns + last_ns + LATENCY_NS);
    unpack_halo();
}

FUNCTION take_step(long step, long cells)
{
    int64_t start_ns = stage_ns;

    relax(cells, start_ns + work_ns(stage_rank, step, cells));
    exchange_halo(step, cells, start_ns);
    mpi_allreduce(0, start_ns + cells * CELL_NS * 9 / 8 + UNEVEN_NS + EXCHANGE_NS);
    stage_ns += 100;
}

int64_t run_rank(const long *numbers)
{
    for (width = 1; width * width < stage_ranks;)
        width++;
    noise = stage_rank;
    mpi_init();
    configure();
    mpi_bcast(0, 0, 1024, stage_ns + LATENCY_NS);

    uint32_t row = mpi_comm_split(width, stage_ns + LATENCY_NS);

    build_mesh();
    partition();
    assemble();
    precondition();
    initialise();
    mpi_allreduce(0, SET_UP_NS);
    for (long step = 0; step < numbers[0]; step++)
        take_step(step, numbers[1]);
    summarise();
    mpi_allreduce(row, stage_ns + LATENCY_NS);
    write_results();
    mpi_finalize();
    return flux_ns;
}
