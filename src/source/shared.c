#include "source/shared.h"

#include "base/error.h"

#include <stdlib.h>

typedef struct {
    rgd_source source;
    rgd_source *mine;
    rgd_team team;
    // A cancellation rides on the next reduction, so that all the processes stop at the same step.
    bool wants_to_stop, agreed_to_stop;
    double buffer[]; // the sums, then the count of those that want to stop
} shared_source;

rgd_status rgd_team_sum(const rgd_team *team, double *values, int64_t count, rgd_error *error) {
    if (team->size > 1 && !team->reduce(team->context, values, (size_t)count))
        return RGD_FAIL(error, RGD_FAILURE, "the reduction across processes failed");
    return RGD_OK;
}

static void add_up(shared_source *shared, const rgd_pass *query) {
    rgd_backend *backend = shared->source.backend;
    const int64_t count = query->columns * rgd_column_length(&shared->source.model);
    backend->ops->copy(backend, shared->buffer, query->sums, count * (int)sizeof(double));
    shared->buffer[count] = shared->wants_to_stop;
    if (rgd_backend_finish(backend, nullptr) != RGD_OK ||
        rgd_team_sum(&shared->team, shared->buffer, count + 1, &backend->failure) != RGD_OK)
        return;
    shared->agreed_to_stop = shared->buffer[count] > 0;
    backend->ops->copy(backend, query->sums, shared->buffer, count * (int)sizeof(double));
}

static void evaluate(rgd_source *source, rgd_pass query) {
    shared_source *shared = (shared_source *)source;
    shared->mine->evaluate(shared->mine, query);
    add_up(shared, &query);
}

static void spread(rgd_source *source, rgd_pass query) {
    shared_source *shared = (shared_source *)source;
    shared->mine->spread(shared->mine, query);
    add_up(shared, &query);
}

static void moment(rgd_source *source, rgd_pass query) {
    shared_source *shared = (shared_source *)source;
    shared->mine->moment(shared->mine, query);
    add_up(shared, &query);
}

static rgd_stop halt(rgd_source *source, rgd_pass, bool cancelled) {
    shared_source *shared = (shared_source *)source;
    shared->wants_to_stop |= cancelled;
    return shared->agreed_to_stop ? RGD_STOP_INTERRUPTED : RGD_RUNNING;
}

static void destroy(rgd_source *source) {
    rgd_source_destroy(((shared_source *)source)->mine);
    free(source);
}

rgd_status rgd_share_source(rgd_source **source, const rgd_team *team, int64_t runs,
                            rgd_error *error) {
    rgd_source *mine = *source;
    const int64_t count = runs * rgd_point_length(&mine->model) + 1;
    shared_source *shared = calloc(1, sizeof *shared + (size_t)count * sizeof(double));
    if (!shared)
        return RGD_NO_MEMORY(error);
    shared->mine = mine;
    shared->team = *team;
    shared->source = *mine;
    shared->source.evaluate = evaluate, shared->source.spread = spread,
    shared->source.with_samples = nullptr;
    shared->source.moment = moment, shared->source.halt = halt, shared->source.destroy = destroy;
    *source = &shared->source;

    double labels[] = {mine->label_energy, (double)mine->positive_labels, mine->teacher_loss};
    RGD_TRY(rgd_team_sum(team, labels, RGD_LENGTH(labels), error));
    shared->source.label_energy = labels[0];
    shared->source.positive_labels = (int64_t)labels[1];
    shared->source.teacher_loss = labels[2];
    return RGD_OK;
}
