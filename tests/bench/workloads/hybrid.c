/* hybrid STEPS: MPI and OpenMP with tasks, locks, the heap, files and phases, all in one run. */
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <ppw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CELLS 256
#define TASKS 8

static double residual;
static omp_lock_t residual_lock;
static void *volatile history;

__attribute__((noinline)) static void relax(double *cells, int count)
{
    double change = 0;

    for (int i = 1; i < count; i++)
        change += cells[i] = (cells[i] + cells[i - 1] + 1) / 2;
    omp_set_lock(&residual_lock);
    residual += change;
    omp_unset_lock(&residual_lock);
}

static void solve(double *cells)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        for (int first = 0; first < CELLS; first += CELLS / TASKS) {
#pragma omp task
            relax(cells + first, CELLS / TASKS);
        }
#pragma omp for schedule(dynamic, 64)
        for (int i = 0; i < CELLS; i++)
            cells[i] /= 2;
#pragma omp critical
        residual /= 2;
    }
}

static void exchange(double *cells, int count, int rank, int size)
{
    MPI_Request requests[2];

    MPI_Irecv(cells, count, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, requests);
    MPI_Isend(cells + CELLS / 2, count, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD,
              requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static void save(const double *cells, int step, int rank)
{
    char name[64];

    snprintf(name, sizeof name, "checkpoint-%d-%d", rank, step);

    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (write(file, cells, CELLS * sizeof *cells) < 0 || close(file) || unlink(name))
        abort();
    history = malloc(100 + step); /* a leak, for that view */
}

int main(int argc, char **argv)
{
    int rank, size, support;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    omp_init_lock(&residual_lock);
    for (int step = 0; argc > 1 && step < atoi(argv[1]); step++) {
        double *cells = calloc(CELLS, sizeof *cells);

        ppw_phase_begin("step");
        solve(cells);
        exchange(cells, 1 + step % (CELLS / 2), rank, size);
        if (step % 10 == 0)
            save(cells, step, rank);
        ppw_counter_set("step", step);
        ppw_phase_end("step");
        free(cells);
    }
    return MPI_Finalize();
}
