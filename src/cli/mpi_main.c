// relugd-mpi: the same commands, shared among the processes of an MPI job.
#include "cli.h"

#include <mpi.h>

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static bool all_reduce(void *, double *values, size_t count) {
    for (size_t done = 0; done < count; done += INT_MAX) {
        const int piece = count - done < INT_MAX ? (int)(count - done) : INT_MAX;
        if (MPI_Allreduce(MPI_IN_PLACE, values + done, piece, MPI_DOUBLE, MPI_SUM,
                          MPI_COMM_WORLD) != MPI_SUCCESS)
            return false;
    }
    return true;
}

static void abort_job(const rgd_team *team, const char *message, int status) {
    // Most failures, such as a bad option, strike every process. Then the first gets to speak
    // alone.
    if (team->rank > 0) {
        sleep(2);
        fprintf(stderr, "relugd, rank %d: %s\n", team->rank, message);
    } else {
        fprintf(stderr, "relugd: %s\n", message);
    }
    MPI_Abort(MPI_COMM_WORLD, status);
}

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    cli_crew crew = {.team = {.reduce = all_reduce}, .abort = abort_job};
    MPI_Comm_rank(MPI_COMM_WORLD, &crew.team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &crew.team.size);
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &crew.team.local_rank);
    MPI_Comm_size(host, &crew.team.local_size);
    MPI_Comm_free(&host);

    const int status = cli_main(argc, argv, &crew);
    MPI_Finalize();
    return status;
}
