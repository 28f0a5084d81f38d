// The pass of a sampled source. Rows that are not kept go through a block that stays in cache.
#include "source/sampled.h"

#include "random/philox.h"
#include "source/routes.h"

typedef void route(rgd_backend *backend, const rgd_pass *pass, rgd_scratch *scratch);

int64_t rgd_block_rows(const rgd_backend *backend, int64_t row_length, int64_t rows) {
    // In f32, 25 MB for a GPU and 8 MB for a CPU, to stay in the last-level cache. The size must
    // not follow the thread count, since it sets the order of the sums. Twelve rows are whole
    // groups for two threads.
    const int64_t entries = rgd_is_gpu(backend) ? 6 << 20 : 1 << 21;
    return rgd_clamp(rgd_max(entries / row_length / 12, 1) * 12, 1, rgd_max(1, rows));
}

rgd_pass rgd_kept_rows(const rgd_source *source, rgd_pass query) {
    const rgd_sampled *sampled = (const rgd_sampled *)source;
    query.model = source->model;
    query.rows = sampled->passable;
    query.x = sampled->x;
    query.y = sampled->y;
    return query;
}

// The query, on the block. No x on failure.
static rgd_pass on_block(rgd_sampled *sampled, rgd_pass query, int64_t rows_left) {
    rgd_backend *backend = sampled->source.backend;
    const int64_t length = rgd_input_length(&sampled->source.model);
    query.model = sampled->source.model;
    query.rows = rgd_block_rows(backend, length, rows_left);
    query.packed = nullptr;
    query.y = rgd_reserve(backend, &sampled->block_y, rgd_bytes(backend, query.rows));
    query.x = rgd_reserve(backend, &sampled->block_x,
                          rgd_x_bytes(backend, query.rows * length) + RGD_INPUT_SLACK);
    return query;
}

static int64_t first_row(const rgd_sampled *sampled) {
    return sampled->set * sampled->generator.data->samples + sampled->rows.first;
}

rgd_pass rgd_sampled_fill(rgd_sampled *sampled, int64_t first) {
    rgd_backend *backend = sampled->source.backend;
    const rgd_model *model = &sampled->source.model;
    const int64_t length = rgd_input_length(model), kept = sampled->passable;
    int64_t rows;
    void *x,
        *y = first < sampled->labelled ? (char *)sampled->y + rgd_bytes(backend, first) : nullptr;
    if (first < kept) {
        // Enough to keep a GPU busy; on a CPU, few enough to be labelled from cache.
        const int64_t work = rgd_max(length, model->patches * model->dim);
        rows = rgd_is_gpu(backend) ? rgd_clamp((1L << 31) / work, 1, kept - first)
                                   : rgd_block_rows(backend, length, kept - first);
        x = (char *)sampled->x + rgd_x_bytes(backend, first * length);
    } else {
        const rgd_pass block = on_block(sampled, (rgd_pass){}, sampled->rows.count - first);
        rows = block.rows, x = (void *)block.x, y = y ? y : (void *)block.y;
    }
    rgd_generate(&sampled->generator, nullptr, first_row(sampled) + first, rows, nullptr, x, y);
    return (rgd_pass){*model, rows, x, y};
}

// Returns the query for the other rows.
static rgd_pass take_kept_rows(rgd_sampled *sampled, rgd_pass query, route *take) {
    if (sampled->passable > 0) {
        const rgd_pass kept = rgd_kept_rows(&sampled->source, query);
        take(sampled->source.backend, &kept, &sampled->scratch);
        query.adds = true;
    }
    return query;
}

static void take_other_rows(rgd_sampled *sampled, rgd_pass query, route *take) {
    rgd_backend *backend = sampled->source.backend;
    for (int64_t done = sampled->passable; done < sampled->rows.count; query.adds = true) {
        rgd_pass block = on_block(sampled, query, sampled->rows.count - done);
        if (!block.x)
            return;
        const bool labelled = done < sampled->labelled;
        if (query.heights)
            block.heights = (char *)query.heights + rgd_bytes(backend, done);
        rgd_generate(&sampled->generator, nullptr, first_row(sampled) + done, block.rows,
                     block.heights, (void *)block.x, labelled ? nullptr : (void *)block.y);
        if (labelled)
            block.y = (char *)sampled->y + rgd_bytes(backend, done);

        take(backend, &block, &sampled->scratch);
        done += block.rows;
    }
}

// An epoch is as many whole batches as fit in the set. The rows left over differ from one to the
// next.
static void take_batch(rgd_sampled *sampled, rgd_pass query, route *take) {
    rgd_backend *backend = sampled->source.backend;
    const rgd_schedule *schedule = &sampled->schedule;
    const rgd_data_set *data = sampled->generator.data;
    const int64_t step = query.step - sampled->set * schedule->fresh_every,
                  batches = data->samples / schedule->batch;
    const rgd_shuffle order =
        rgd_shuffle_of(data->law.seed, data->samples, sampled->set, step / batches);
    const rgd_range mine = rgd_share(schedule, schedule->batch);
    const int64_t row_bytes = rgd_x_bytes(backend, data->law.length);
    for (int64_t done = 0; done < mine.count; query.adds = true) {
        const rgd_pass block = on_block(sampled, query, mine.count - done);
        const int64_t place = step % batches * schedule->batch + mine.first + done;
        char *x = (char *)block.x;
        if (!x)
            return;
        if (schedule->kept > 0) {
            backend->ops->gather(backend, &(rgd_batch){order, place, block.rows, row_bytes,
                                                       sampled->x, sampled->y, x, (void *)block.y});
            backend->ops->clear(backend, x + block.rows * row_bytes, RGD_INPUT_SLACK);
        } else {
            rgd_generate(&sampled->generator, &order, place, block.rows, nullptr, x,
                         (void *)block.y);
        }
        take(backend, &block, &sampled->scratch);
        done += block.rows;
    }
}

static void take_step(rgd_source *source, rgd_pass query, route *take) {
    rgd_sampled *sampled = (rgd_sampled *)source;
    const rgd_schedule *schedule = &sampled->schedule;
    if (sampled->set != rgd_set_at(schedule, query.step)) {
        sampled->set = rgd_set_at(schedule, query.step);
        for (int64_t done = 0; done < sampled->labelled;)
            done += rgd_sampled_fill(sampled, done).rows;
    }
    query.model = source->model;
    if ((schedule->batch ? rgd_share(schedule, schedule->batch) : sampled->rows).count == 0)
        rgd_clear_sums(source->backend, &query); // more processes than samples
    else if (schedule->batch)
        take_batch(sampled, query, take);
    else
        take_other_rows(sampled, take_kept_rows(sampled, query, take), take);
}

// Made at the first gradient, which many uses of a set never come to.
static const void *packed_rows(rgd_sampled *sampled) {
    rgd_backend *backend = sampled->source.backend;
    const rgd_schedule *schedule = &sampled->schedule;
    if (!sampled->packed && backend->ops->pack && backend->engine.route == RGD_ROUTE_FUSED &&
        !schedule->batch && !schedule->fresh_every && !schedule->sleeps) {
        const rgd_pass kept = rgd_kept_rows(&sampled->source, (rgd_pass){});
        sampled->packed = backend->ops->pack(backend, &kept);
    }
    return sampled->packed;
}

// Rows whose labels are known need not go through the block, if the back end can draw as it passes.
static bool can_draw_in_pass(const rgd_sampled *sampled) {
    const rgd_backend *backend = sampled->source.backend;
    return backend->ops->drawn_pass && backend->engine.route == RGD_ROUTE_FUSED &&
           sampled->passable < sampled->labelled && !sampled->generator.data->supply;
}

static void take_drawn_rows(rgd_sampled *sampled, rgd_pass query) {
    rgd_backend *backend = sampled->source.backend;
    query.model = sampled->source.model, query.rows = sampled->rows.count, query.y = sampled->y;
    const rgd_pass rest = rgd_some_rows(backend, query, sampled->passable, query.rows);
    if (!backend->ops->drawn_pass(backend, &rest, &sampled->generator.data->law,
                                  first_row(sampled) + sampled->passable))
        take_other_rows(sampled, query, rgd_gradient_pass);
}

void rgd_sampled_evaluate(rgd_source *source, rgd_pass query) {
    rgd_sampled *sampled = (rgd_sampled *)source;
    query.heights = rgd_rouse(source->backend, &sampled->sleepers, &query);
    query.packed = packed_rows(sampled);
    if (can_draw_in_pass(sampled))
        take_drawn_rows(sampled, take_kept_rows(sampled, query, rgd_gradient_pass));
    else
        take_step(source, query, rgd_gradient_pass);
}

void rgd_sampled_moment(rgd_source *source, rgd_pass query) {
    rgd_sampled *sampled = (rgd_sampled *)source;
    query.model = source->model;
    rgd_clear_sums(source->backend, &query);
    take_other_rows(sampled, take_kept_rows(sampled, query, rgd_moment_pass), rgd_moment_pass);
}

void rgd_sampled_spread(rgd_source *source, rgd_pass query) {
    take_step(source, query, rgd_spread_pass);
}
