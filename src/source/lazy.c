#include "source/lazy.h"

#include "base/error.h"
#include "source/routes.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static void clear_scratch(const rgd_lazy_side *side) {
    rgd_backend *backend = side->directions.backend;
    backend->ops->clear(backend, side->sums, side->directions.length * (int)sizeof(double));
}

// vector += scale times a combination of the side's directions
static void add_directions(const rgd_lazy_side *side, const double *coefficients, double scale,
                           void *vector) {
    if (side->directions.count == 0)
        return;
    rgd_backend *backend = side->directions.backend;
    clear_scratch(side);
    rgd_basis_combine(&side->directions, coefficients, side->sums);
    backend->ops->blend(backend, vector, 1, side->sums, scale, side->directions.entries);
}

// Scales the side's query by a power of two, which it returns, so that the squares of it and of a
// tiny remainder are far from the limits of f32. Also gives its new length.
static double rescale_query(const rgd_lazy_side *side, double *length) {
    rgd_backend *backend = side->directions.backend;
    double scale = 1;
    for (int tries = 0;; tries++) {
        *length = rgd_basis_norm(&side->directions, side->query);
        const double factor = *length < 0x1p-30 ? 0x1p40 : *length > 0x1p50 ? 0x1p-40 : 1;
        if (factor == 1 || tries == 3)
            return scale;
        backend->ops->blend(backend, side->query, factor, nullptr, 0, side->directions.entries);
        scale *= factor;
    }
}

// Leaves in the side's query what is orthogonal to its directions, and the rest in `along`. Returns
// the remainder's length, or 0 if it is only rounding error.
static double split_query(const rgd_lazy_side *side, double length, double *along,
                          double *scratch) {
    const rgd_basis *directions = &side->directions;
    const double epsilon =
        directions->backend->engine.precision == RGD_F64 ? DBL_EPSILON : FLT_EPSILON;
    const double noise = 2 * epsilon * length;
    memset(along, 0, (size_t)directions->count * sizeof *along);
    // What cancelled leaves its rounding error behind, so go again while much cancels.
    for (double before = INFINITY;
         directions->count > 0 && length < before / 2 && length > noise;) {
        rgd_basis_project(directions, side->query, scratch);
        add_directions(side, scratch, -1, side->query);
        for (int64_t i = 0; i < directions->count; i++)
            along[i] += scratch[i];
        before = length;
        length = rgd_basis_norm(directions, side->query);
    }
    return length <= noise ? 0 : length;
}

// Makes the query, of this length, a direction v. Its image is known along the other side's
// directions, and new across them: X v = U (B'v) + (I - U U') xi.
static void add_direction(rgd_lazy *lazy, rgd_lazy_side *side, const rgd_lazy_side *other,
                          double length) {
    rgd_backend *backend = lazy->source.backend;
    double *known = lazy->coefficients + lazy->most_directions,
           *drawn = known + lazy->most_directions;
    void *direction = rgd_basis_append(&side->directions), *image = rgd_basis_append(&side->images);
    if (!direction || !image)
        return;
    backend->ops->copy(backend, direction, side->query,
                       rgd_bytes(backend, side->directions.entries));
    backend->ops->blend(backend, direction, 1 / length, nullptr, 0, side->directions.entries);
    const rgd_law law = {lazy->data->law.seed, RGD_LAZY_STREAM, side->images.entries, 0};
    backend->ops->draw(backend, &law, lazy->draws++, 1, nullptr, image);

    rgd_basis_project(&other->images, direction, known);
    rgd_basis_project(&other->directions, image, drawn);
    for (int64_t i = 0; i < other->directions.count; i++)
        known[i] -= drawn[i];
    add_directions(other, known, 1, image);
}

// Returns the side's query as a combination of its directions, adding one if need be. The same
// combination of their images is X, or X', times it. Uses up the query, and both sides' scratch.
static const double *express(rgd_lazy *lazy, rgd_lazy_side *side, const rgd_lazy_side *other) {
    double *along = lazy->coefficients;
    const int64_t count = side->directions.count;
    double length;
    const double scale = rescale_query(side, &length);
    length = split_query(side, length, along, along + lazy->most_directions);
    if (length != 0 && count < side->directions.entries) { // a NaN goes on, so that it shows
        add_direction(lazy, side, other, length);
        along[count] = length;
    }
    for (int64_t i = 0; i < side->directions.count; i++)
        along[i] /= scale;
    return along;
}

// For one run, or the teacher: leaves dF/dz in z, and f - y in `errors` if that is given.
static void find_residuals(rgd_lazy *lazy, const rgd_model *model, const char *weights,
                           double *sums, void *errors) {
    rgd_backend *backend = lazy->source.backend;
    rgd_lazy_side *patches = &lazy->of_patches;
    const int64_t entries = patches->directions.entries;
    for (int64_t unit = 0; unit < model->units; unit++) {
        backend->ops->copy(backend, lazy->of_weights.query,
                           weights + rgd_bytes(backend, unit * rgd_column_length(model)),
                           rgd_bytes(backend, model->dim));
        const double *along = express(lazy, &lazy->of_weights, patches);
        clear_scratch(patches);
        rgd_basis_combine(&lazy->of_weights.images, along, patches->sums);
        backend->ops->blend(backend, lazy->z + rgd_bytes(backend, unit * entries), 0, patches->sums,
                            1, entries);
    }
    // Only the residual is run, which never reads x.
    const rgd_pass pass = {*model, lazy->data->samples, lazy->y, lazy->y, model->units, weights,
                           sums};
    backend->ops->residual(backend, &pass, lazy->z, errors);
}

// Forgetting every direction makes a new matrix.
static void begin_set(rgd_lazy *lazy, int64_t set) {
    const rgd_data_set *data = lazy->data;
    lazy->set = set;
    lazy->of_weights.directions.count = lazy->of_weights.images.count = 0;
    lazy->of_patches.directions.count = lazy->of_patches.images.count = 0;
    rgd_begin_labels(&lazy->noise, nullptr, set * data->samples, data->samples, lazy->y);
    find_residuals(lazy, &data->teacher_model, lazy->teacher, lazy->label_sums, lazy->y);
}

static void evaluate(rgd_source *source, rgd_pass query) {
    rgd_lazy *lazy = (rgd_lazy *)source;
    rgd_backend *backend = source->backend;
    const int64_t length = rgd_column_length(&source->model), units = source->model.units;
    const int64_t z_bytes = rgd_bytes(backend, lazy->of_patches.directions.entries);
    if (lazy->set != rgd_set_at(&lazy->schedule, query.step))
        begin_set(lazy, rgd_set_at(&lazy->schedule, query.step));
    query.model = source->model;
    rgd_clear_sums(backend, &query);
    for (int64_t column = 0; column < query.columns && !rgd_backend_failed(backend); column++) {
        double *sums = query.sums + column * length;
        if (column % units == 0)
            find_residuals(lazy, &source->model,
                           (const char *)query.weights + rgd_bytes(backend, column * length), sums,
                           nullptr);
        backend->ops->copy(backend, lazy->of_patches.query, lazy->z + column % units * z_bytes,
                           z_bytes);
        const double *along = express(lazy, &lazy->of_patches, &lazy->of_weights);
        rgd_basis_combine(&lazy->of_patches.images, along, sums);
    }
}

static rgd_stop halt(rgd_source *source, rgd_pass next, bool cancelled) {
    const rgd_lazy *lazy = (rgd_lazy *)source;
    const rgd_basis *bases[] = {&lazy->of_weights.directions, &lazy->of_patches.directions};
    for (int i = 0; i < 2 && lazy->set == rgd_set_at(&lazy->schedule, next.step); i++)
        if (rgd_min(bases[i]->count + next.columns, bases[i]->entries) > lazy->most_directions)
            return RGD_STOP_MEMORY_BUDGET;
    return cancelled ? RGD_STOP_INTERRUPTED : RGD_RUNNING;
}

static rgd_lazy_side open_side(rgd_backend *backend, int64_t entries, int64_t image_entries,
                               int64_t most) {
    most = rgd_min(most, entries);
    rgd_lazy_side side = {rgd_basis_open(backend, entries, most),
                          rgd_basis_open(backend, image_entries, most)};
    side.query = rgd_allocate_zeros(backend, rgd_bytes(backend, side.directions.length));
    side.sums = rgd_allocate_zeros(backend,
                                   (side.directions.length + RGD_SLOT_COUNT) * (int)sizeof(double));
    return side;
}

static void destroy(rgd_source *source) {
    rgd_lazy *lazy = (rgd_lazy *)source;
    rgd_backend *backend = source->backend;
    rgd_lazy_side *sides[] = {&lazy->of_weights, &lazy->of_patches};
    for (int i = 0; i < 2; i++) {
        rgd_basis_close(&sides[i]->directions);
        rgd_basis_close(&sides[i]->images);
        backend->ops->release(backend, sides[i]->query);
        backend->ops->release(backend, sides[i]->sums);
    }
    backend->ops->release(backend, lazy->teacher);
    backend->ops->release(backend, lazy->y);
    backend->ops->release(backend, lazy->z);
    rgd_noise_close(&lazy->noise);
    backend->ops->release(backend, lazy->label_sums);
    free(lazy->coefficients);
    free(lazy);
}

static int64_t most_units(const rgd_data_set *data) {
    return rgd_max(data->model.units, data->teacher_model.units);
}

double rgd_lazy_step_bytes(const rgd_data_set *data, rgd_precision precision) {
    const double entries = (double)data->samples * (double)data->model.patches +
                           (double)rgd_column_length(&data->model);
    return 2 * entries * (double)rgd_real_bytes(precision);
}

double rgd_lazy_overhead(const rgd_data_set *data, rgd_precision precision) {
    // The queries, the labels and f64 scratch; and z.
    return (3 + (double)most_units(data) / 2) * rgd_lazy_step_bytes(data, precision);
}

static rgd_status survey(rgd_lazy *lazy, rgd_error *error) {
    rgd_source *source = &lazy->source;
    RGD_TRY(rgd_backend_finish(source->backend, error));
    if (lazy->schedule.fresh_every)
        return RGD_OK;
    begin_set(lazy, 0);
    rgd_label_totals totals;
    RGD_TRY(rgd_fetch_label_totals(&lazy->noise, &source->model, lazy->label_sums, &totals, error));
    source->label_energy = totals.energy * source->sample_weight;
    source->teacher_loss = totals.noise_energy * source->sample_weight / 2;
    source->positive_labels = totals.positive;
    return RGD_OK;
}

rgd_status rgd_lazy_open(rgd_backend *backend, const rgd_data_set *data,
                         const rgd_schedule *schedule, int64_t most_directions, rgd_source **source,
                         rgd_error *error) {
    const rgd_model *model = &data->model;
    const int64_t patches = data->samples * model->patches,
                  length = rgd_point_length(&data->teacher_model);
    rgd_lazy *lazy = malloc(sizeof *lazy);
    if (!lazy)
        return RGD_NO_MEMORY(error);
    *lazy = (rgd_lazy){
        .source = {.evaluate = evaluate,
                   .halt = halt,
                   .destroy = destroy,
                   .backend = backend,
                   .model = *model,
                   .sample_weight = 1 / (double)data->samples,
                   .work = 200 * (double)model->units * (double)(patches + model->dim)},
        .data = data,
        .schedule = *schedule,
        .of_weights = open_side(backend, model->dim, patches, most_directions),
        .of_patches = open_side(backend, patches, model->dim, most_directions),
        .most_directions = most_directions,
        .set = -1,
        .noise = rgd_noise_open(backend, data->law.seed, data->noise),
        .z = rgd_allocate_zeros(backend, rgd_bytes(backend, most_units(data) * patches)),
        .teacher = backend->ops->allocate(backend, rgd_bytes(backend, length)),
        .y = backend->ops->allocate(backend, rgd_bytes(backend, data->samples)),
        .label_sums = rgd_allocate_zeros(backend, length * (int)sizeof(double)),
        .coefficients = calloc(3 * (size_t)most_directions, sizeof(double)),
    };
    rgd_upload_reals(backend, lazy->teacher, data->teacher, length);
    const rgd_status status = lazy->coefficients ? survey(lazy, error) : RGD_NO_MEMORY(error);
    if (status == RGD_OK)
        *source = &lazy->source;
    else
        destroy(&lazy->source);
    return status;
}
