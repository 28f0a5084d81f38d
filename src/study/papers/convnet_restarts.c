// The study of Table 1 and Appendix F: how often a random start finds a teacher whose patches
// overlap.
#include "base/c_locale.h"
#include "base/machine.h"
#include "base/observer.h"
#include "random/philox.h"
#include "study/interval.h"
#include "study/papers/convnet_rig.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

constexpr double Z_ONE_SIDED_95 = 1.6448536269514722;
constexpr double CLAIMED_RATE = 1.0 / 17;

constexpr int STARTS = 20;
constexpr int CLAIMED_SUCCESSES = 3;
constexpr int EXTRA_STARTS = 200;
constexpr int DRAWS_PER_RANGE = 30;
enum {
    PATCHES,
    DIM,
    STRIDE,
    TEACHER,
    SUCCESSES,
    EXTRA_SUCCESSES,
    RANK,
    RATE,
    LOWER_BOUND,
    CLAIM,
    COLUMNS
};

static const int PATCH_COUNTS[] = {50, 100};
static const struct {
    int dim, stride;
} SHAPES[] = {{16, 1}, {8, 1}, {16, 4}, {8, 2}, {16, 8}, {8, 4}, {2, 1}};
static const double RAMPS[][2] = {{1, 1}, {-1, -1}, {-1, 1}, {-2, 0},
                                  {0, 2}, {1, -1},  {0, -2}, {2, 0}};
static const double RANGES[][2] = {{-1, 1}, {-2, 0}, {0, 2}};

constexpr int PER_SHAPE = RGD_LENGTH(RAMPS) + RGD_LENGTH(RANGES) * DRAWS_PER_RANGE;
constexpr int PER_PATCH_COUNT = RGD_LENGTH(SHAPES) * PER_SHAPE;
constexpr int TEACHERS = RGD_LENGTH(PATCH_COUNTS) * PER_PATCH_COUNT;

typedef struct {
    int index, patches, dim, stride;
    int successes, extra_successes, unfinished;
    double lower_bound;
} subject;

static rgd_filter teacher_of(const subject *s) {
    const int kind = s->index % PER_SHAPE, drawn = kind - RGD_LENGTH(RAMPS);
    const double *ends = drawn < 0 ? RAMPS[kind] : RANGES[drawn / DRAWS_PER_RANGE];
    rgd_filter teacher = {};
    rgd_draw_uniform_row(&(rgd_law){.stream = RGD_TEACHER_STREAM, .length = s->dim}, s->index,
                         teacher.w);
    for (int i = 0; i < s->dim; i++)
        teacher.w[i] =
            ends[0] + (ends[1] - ends[0]) * (drawn < 0 ? i / (s->dim - 1.0) : teacher.w[i]);
    return teacher;
}

static rgd_status count_successes(const rgd_lab *lab, subject *s, int starts, int seed,
                                  int *successes) {
    rgd_setup setup;
    rgd_training training = {};
    rgd_status status = rgd_setup_open(
        &setup, lab, teacher_of(s).w, s->dim,
        RGD_EXACT_GRADIENTS
        " patches=%d stride=%d init=cube:10 lr=%.17g tol=1e-5 steps=300000 runs=%d seed=%d",
        s->patches, s->stride, lab->premise, starts, seed);
    if (status == RGD_OK)
        status =
            rgd_train_runs(&setup.problem, setup.source, nullptr, nullptr, &training, lab->error);
    for (int i = 0; i < starts && status == RGD_OK; i++) {
        *successes += training.runs[i].recovered;
        s->unfinished += training.runs[i].stop == RGD_STOP_MAX_STEPS;
    }
    rgd_training_release(&training);
    rgd_setup_close(&setup);
    return status;
}

// Twenty starts often miss three successes even at a rate of 0.2, so a teacher that falls short is
// judged on fresh starts instead.
static rgd_status study_teacher(const rgd_lab *lab, int index, subject *s) {
    const int shape = index % PER_PATCH_COUNT / PER_SHAPE;
    *s = (subject){index, PATCH_COUNTS[index / PER_PATCH_COUNT], SHAPES[shape].dim,
                   SHAPES[shape].stride};
    RGD_TRY(count_successes(lab, s, STARTS, index, &s->successes));
    s->lower_bound = rgd_wilson(s->successes, STARTS, Z_ONE_SIDED_95).low;
    if (s->successes >= CLAIMED_SUCCESSES)
        return RGD_OK;
    RGD_TRY(count_successes(lab, s, EXTRA_STARTS, TEACHERS + index, &s->extra_successes));
    s->lower_bound = rgd_wilson(s->extra_successes, EXTRA_STARTS, Z_ONE_SIDED_95).low;
    return RGD_OK;
}

static rgd_status study_all(const rgd_lab *lab, subject *subjects) {
    atomic_int status = RGD_OK;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(lab->threads ? lab->threads : rgd_default_threads())
    for (int i = 0; i < TEACHERS; i++) {
        if (status != RGD_OK)
            continue;
        const locale_t locale = rgd_enter_c_locale(); // each thread has its own
        rgd_error error;
        const rgd_lab alone = {lab->premise, lab->device, 1, nullptr, &error};
        rgd_status own = study_teacher(&alone, i, &subjects[i]);
        if (own == RGD_OK && omp_get_thread_num() == 0)
            own =
                rgd_advance(lab->observer, (rgd_progress){"restarting", i, TEACHERS, NAN}, &error);
        if (own != RGD_OK && atomic_compare_exchange_strong(&status, &(int){RGD_OK}, own))
            rgd_describe(lab->error, own, "%s", error.message);
        rgd_leave_c_locale(locale);
    }
    return (rgd_status)status;
}

static int by_successes(const void *first, const void *second) {
    const subject *a = first, *b = second;
    return a->successes != b->successes ? a->successes - b->successes : a->index - b->index;
}

// Sorts the teachers of one patch count, hardest first.
static void tabulate(rgd_lab *lab, subject *subjects, const char *label, int colour) {
    qsort(subjects, PER_PATCH_COUNT, sizeof *subjects, by_successes);
    const int64_t first = lab->table.rows;
    int successes = 0;
    for (int rank = 1; rank <= PER_PATCH_COUNT; rank++) {
        const subject *s = &subjects[rank - 1];
        successes += s->successes;
        rgd_table_append(
            &lab->table,
            (double[COLUMNS]){s->patches, s->dim, s->stride, s->index % PER_SHAPE, s->successes,
                              s->successes < CLAIMED_SUCCESSES ? (double)s->extra_successes : NAN,
                              rank, (double)s->successes / STARTS, s->lower_bound, CLAIMED_RATE});
    }
    rgd_convnet_draw(lab, 0, label, RANK, RATE, first, RGD_LINE, colour);
    rgd_convnet_draw(lab, 1, nullptr, RANK, LOWER_BOUND, first, RGD_LINE, colour);
    rgd_remark(lab, "With %s, %d of %d runs found the teacher: %.1f%%.", label, successes,
               PER_PATCH_COUNT * STARTS, 100.0 * successes / (PER_PATCH_COUNT * STARTS));
}

// Eq. 9 adds the root that it should subtract, and has the patch count for one of its n.
static double printed_wilson(double p, double n, double k) {
    const double z = Z_ONE_SIDED_95;
    return (p + z * z / (2 * n) + z * sqrt(p * (1 - p) / n + z * z / (4 * k * k))) /
           (1 + z * z / n);
}

static void judge(rgd_lab *lab, const subject *subjects) {
    double fewest = STARTS, least_bound = 1;
    int retried = 0, unfinished = 0;
    for (const subject *s = subjects; s < subjects + TEACHERS; s++) {
        rgd_keep_least(&fewest, s->successes);
        rgd_keep_least(&least_bound, s->lower_bound);
        retried += s->successes < CLAIMED_SUCCESSES;
        unfinished += s->unfinished;
    }
    const double rate = (double)CLAIMED_SUCCESSES / STARTS;
    rgd_find(lab, (rgd_finding){"every one of 1372 teachers is found 3 times in 20: the fewest",
                                RGD_AT_LEAST, CLAIMED_SUCCESSES, fewest, .as_printed = true});
    rgd_find(lab, (rgd_finding){"each is found with probability above 1/17: the least Wilson bound",
                                RGD_AT_LEAST, CLAIMED_RATE, least_bound});
    rgd_find(lab, (rgd_finding){"Eq. 9 is a lower bound: its value for a rate of 0.15", RGD_AT_MOST,
                                rate, printed_wilson(rate, STARTS, PATCH_COUNTS[0]),
                                .as_printed = true});
    rgd_find(lab, (rgd_finding){"Wilson's own one-sided bound for 3 in 20 is above 1/17",
                                RGD_AT_LEAST, CLAIMED_RATE,
                                rgd_wilson(CLAIMED_SUCCESSES, STARTS, Z_ONE_SIDED_95).low});
    rgd_remark(lab,
               "Teachers below 3 in 20, and so judged on %d fresh starts: %d. Unfinished runs, "
               "counted as failures: %d.",
               EXTRA_STARTS, retried, unfinished);
    rgd_remark(lab, "The study is of the population loss, so it uses exact gradients alone.");
}

static rgd_status run(rgd_lab *lab) {
    subject subjects[TEACHERS];
    RGD_TRY(study_all(lab, subjects));
    lab->table = rgd_table_with(
        "patches,dim,stride,teacher,successes,extra_successes,rank,rate,lower_bound,claimed_rate");
    lab->figure =
        (rgd_figure){"Restarts with overlapping patches",
                     {{"teachers, hardest first", "share of 20 starts that succeed", true},
                      {"teachers, hardest first", "one-sided 95% Wilson bound", true}}};
    tabulate(lab, subjects, "k = 50", 0);
    tabulate(lab, subjects + PER_PATCH_COUNT, "k = 100", 1);
    rgd_convnet_draw(lab, 1, "1/17", RANK, CLAIM, PER_PATCH_COUNT, RGD_DASHED, 6);
    judge(lab, subjects);
    return RGD_OK;
}

const rgd_experiment rgd_convnet_restarts_experiment = {
    "convnet-restarts",
    "with overlap a random start succeeds more than once in 17 (Table 1)",
    "the step",
    4,
    400,
    run};
