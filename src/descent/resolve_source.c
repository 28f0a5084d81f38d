// The options that say which samples there are, and how a descent goes through them.
#include "descent/problem.h"

#include "base/error.h"
#include "population/population.h"

static rgd_status resolve_population(const rgd_problem *problem, rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    const char *idle = s->given.samples         ? "--samples"
                       : s->given.batch         ? "--batch"
                       : s->given.fresh_every   ? "--fresh-every"
                       : s->noise > 0           ? "--noise"
                       : s->given.memory        ? "--memory"
                       : s->given.route         ? "--route"
                       : s->isa != RGD_ISA_AUTO ? "--isa"
                                                : nullptr;
    if (idle)
        return RGD_REFUSE(
            error, "%s has no effect on --source population, which has no samples: leave it out",
            idle);
    if (s->device != RGD_DEVICE_AUTO && s->device != RGD_DEVICE_CPU)
        return RGD_REFUSE(error, "--source population runs on the CPU alone: leave --device out");
    if (s->given.precision && s->precision != RGD_F64)
        return RGD_REFUSE(error,
                          "--source population computes in f64 alone: leave --precision out");
    if (s->team.size > 1)
        return RGD_REFUSE(
            error, "--source population has no rows to share among processes: run it in one");
    const char *obstacle = rgd_population_obstacle(&problem->data);
    return obstacle ? RGD_REFUSE(error, "--source population cannot serve this, as %s", obstacle)
                    : RGD_OK;
}

static rgd_status resolve_supply(rgd_settings *s, rgd_error *error) {
    const char *idle = s->given.inputs                ? "--inputs"
                       : s->given.radius              ? "--radius"
                       : s->given.samples             ? "--samples"
                       : s->given.fresh_every         ? "--fresh-every"
                       : s->source == RGD_SOURCE_LAZY ? "--source lazy"
                       : rgd_is_exact(s)              ? "--source population"
                                                      : nullptr;
    if (idle)
        return RGD_REFUSE(
            error, "%s is for samples that relugd draws, and these are your own: leave it out",
            idle);
    if (!rgd_has_labels(s->supply) && !s->given.teacher)
        return RGD_REFUSE(error, "--x needs labels: add --y, or a --teacher to work them out");
    if (rgd_has_labels(s->supply) && s->teacher.form != RGD_LISTED &&
        (s->given.teacher || s->given.teacher_bias || s->given.teacher_units ||
         s->given.teacher_activation))
        return RGD_REFUSE(error, "beside your own labels a teacher is only a yardstick: give "
                                 "--teacher the weights that made them, or leave the teacher out");
    if (rgd_has_labels(s->supply) && s->noise > 0)
        return RGD_REFUSE(
            error, "--noise is added to a teacher's labels, and these are your own: leave it out");
    s->samples.count = (double)s->supply->data.x.array.rows;
    return RGD_OK;
}

static rgd_status count_samples(rgd_settings *s, rgd_data_set *data, rgd_error *error) {
    // Spare units can fit a small set in ways that the teacher does not.
    const double per_parameter = s->units > s->teacher_units ? 32 : 8;
    if (!s->given.samples && !s->supply)
        s->samples.count = fmax(fmax(per_parameter * (double)(rgd_max(s->units, s->teacher_units) *
                                                              rgd_unit_parameters(&data->model)),
                                     1000),
                                (double)s->batch);
    else if (s->samples.per_dim)
        s->samples = (rgd_sample_count){round(s->samples.count * (double)s->dim), false};
    if (s->samples.count < 1 || s->samples.count > RGD_MAX_SAMPLES)
        return RGD_REFUSE(error, "--samples comes to %g: give from 1 to %g", s->samples.count,
                          RGD_MAX_SAMPLES);
    data->samples = (int64_t)s->samples.count;
    if (s->batch > data->samples)
        return RGD_REFUSE(error, "--batch %ld is more than the %ld samples: lower it%s", s->batch,
                          data->samples, s->supply ? "" : ", or raise --samples");
    return RGD_OK;
}

const char *rgd_lazy_obstacle(const rgd_problem *problem) {
    const rgd_settings *s = &problem->settings;
    if (s->supply)
        return "the samples are your own";
    if (s->inputs != RGD_GAUSSIAN)
        return "it rests on the inputs being Gaussian: use --source regenerated for the ball";
    if (s->patches > 1 && s->stride < s->dim)
        return "patches that overlap are not independent: use --source regenerated";
    if (s->batch)
        return "it has no rows to put in a batch: for online descent use --fresh-every 1 --samples "
               "B";
    if (s->precision == RGD_BF16)
        return "it has no entries to round to bf16: use --precision f32";
    if (s->given.route)
        return "it has no fused pass: leave --route out";
    if (s->team.size > 1)
        return "it has no rows to share among processes: run it in one";
    if ((double)problem->data.samples * (double)s->patches > RGD_MAX_LENGTH)
        return "it holds vectors with an entry for every patch, up to 1e9: lower --samples";
    return nullptr;
}

rgd_status rgd_resolve_source(rgd_problem *problem, rgd_error *error) {
    rgd_settings *s = &problem->settings;
    if (s->supply)
        RGD_TRY(resolve_supply(s, error));
    if (rgd_is_exact(s))
        return resolve_population(problem, error);
    RGD_TRY(count_samples(s, &problem->data, error));
    const int64_t samples = problem->data.samples;
    rgd_schedule *schedule = &problem->schedule;
    *schedule = (rgd_schedule){s->batch, s->fresh_every, s->team.rank, s->team.size, 0};

    if (s->source == RGD_SOURCE_LAZY) {
        const char *obstacle = rgd_lazy_obstacle(problem);
        return obstacle ? RGD_REFUSE(error, "--source lazy cannot serve this, as %s", obstacle)
                        : RGD_OK;
    }
    const bool scattered = s->batch && s->team.size > 1;
    if (scattered && s->source == RGD_SOURCE_STORED)
        return RGD_REFUSE(
            error, "a batch takes rows that other processes would store: use --source regenerated");
    problem->may_regenerate = s->source == RGD_SOURCE_AUTO;
    if (s->source == RGD_SOURCE_AUTO) {
        const double uses =
            (double)s->fresh_every * (double)(s->batch ? s->batch : samples) / (double)samples;
        s->source =
            scattered || (s->fresh_every && uses <= 1) ? RGD_SOURCE_REGENERATED : RGD_SOURCE_STORED;
    }
    if (s->source == RGD_SOURCE_STORED)
        schedule->kept = rgd_share(schedule, samples).count;
    return RGD_OK;
}
