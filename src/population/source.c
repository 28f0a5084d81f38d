#include "population/source.h"

#include "base/error.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    rgd_source source;
    rgd_population population;
    int workers;
} exact_source;

int rgd_population_workers(const rgd_backend *backend, const rgd_data_set *data) {
    constexpr double WORTH_A_THREAD = 0x1p15;
    return rgd_population_work(data) < WORTH_A_THREAD ? 1 : backend->engine.threads;
}

static void evaluate_run(const exact_source *exact, const rgd_pass *query, int64_t run,
                         int worker) {
    const int64_t first = run * rgd_point_length(&exact->source.model);
    rgd_population_evaluate(&exact->population, worker, (const double *)query->weights + first,
                            query->sums + first);
}

static void evaluate(rgd_source *source, rgd_pass query) {
    const exact_source *exact = (exact_source *)source;
    const int64_t runs = query.columns / source->model.units;
    const int workers = (int)rgd_min(exact->workers, runs);
    if (workers == 1) { // even a team of one costs more than a small run
        for (int64_t run = 0; run < runs; run++)
            evaluate_run(exact, &query, run, 0);
        return;
    }
#pragma omp parallel for num_threads(workers) schedule(dynamic)
    for (int64_t run = 0; run < runs; run++)
        evaluate_run(exact, &query, run, omp_get_thread_num());
}

static void destroy(rgd_source *source) {
    rgd_population_close(&((exact_source *)source)->population);
    free(source);
}

rgd_status rgd_population_source(rgd_backend *backend, const rgd_data_set *data,
                                 rgd_source **source, rgd_error *error) {
    exact_source *exact = malloc(sizeof *exact);
    if (!exact)
        return RGD_NO_MEMORY(error);
    exact->workers = rgd_population_workers(backend, data);
    const rgd_status status = rgd_population_open(&exact->population, data, exact->workers, error);
    exact->source = (rgd_source){.evaluate = evaluate,
                                 .destroy = destroy,
                                 .backend = backend,
                                 .model = data->model,
                                 .sample_weight = 1,
                                 .label_energy = exact->population.label_energy,
                                 .positive_labels = -1,
                                 .work = rgd_population_work(data)};
    if (status == RGD_OK)
        *source = &exact->source;
    else
        destroy(&exact->source);
    return status;
}
