// One planted filter labels two sets of the same size: set-splitting inputs, and Gaussian ones.
#include "study/papers/lab.h"

#include "random/philox.h"
#include "study/hardness/training_set.h"

constexpr int ELEMENTS = 40;
constexpr int SUBSETS = 760;
constexpr int SUBSET_SIZE = 20;
constexpr int DIM = 2 * ELEMENTS;
constexpr int STARTS = 10;
enum { RUN, STEP, SPLITTING_LOSS, GAUSSIAN_LOSS, THRESHOLD, COLUMNS };

static const rgd_splitting_size SIZE = {2, ELEMENTS, SUBSETS};

typedef struct {
    rgd_table *table;
    int column;
    int solved, dead_elements, valid_splits;
} outcome;

// Subsets of one colour are drawn again.
static void draw_subsets(const int64_t *colours, rgd_splitting *instance) {
    for (int64_t row = 0; instance->size.subsets < SUBSETS; row++) {
        double draws[ELEMENTS];
        rgd_draw_uniform_row(&(rgd_law){.seed = 42, .length = ELEMENTS}, row, draws);
        int64_t members[SUBSET_SIZE], count = 0, ones = 0;
        for (int i = 0; i < ELEMENTS; i++)
            if (draws[i] * (ELEMENTS - i) < (double)(SUBSET_SIZE - count)) { // selection sampling
                members[count++] = i;
                ones += colours[i];
            }
        if (ones > 0 && ones < count)
            rgd_add_subset(instance, members, count);
    }
}

static void record(void *context, int64_t run, const rgd_run_state *state, const double *) {
    const outcome *o = context;
    double row[COLUMNS] = {(double)run, (double)rgd_steps_taken(state), NAN, NAN,
                           rgd_loss_threshold(SIZE)};
    row[o->column] = state->loss;
    rgd_table_append(o->table, row);
}

static rgd_status train(rgd_lab *lab, rgd_problem *problem, rgd_source *source,
                        const rgd_splitting *instance, outcome *o) {
    rgd_training training;
    const rgd_status status = rgd_train_runs(problem, source, &(rgd_watcher){record, o, 1.15},
                                             lab->observer, &training, lab->error);
    for (int run = 0; run < STARTS && status == RGD_OK; run++) {
        const double *filter = training.points + run * rgd_column_length(&source->model);
        int64_t colours[ELEMENTS];
        rgd_decode_filter(SIZE, filter, colours);
        o->solved += training.runs[run].loss < rgd_loss_threshold(SIZE);
        o->valid_splits += rgd_count_unsplit(instance, colours) == 0;
        for (int i = 0; i < ELEMENTS; i++)
            o->dead_elements += filter[colours[i] * ELEMENTS + i] <= 0;
    }
    rgd_training_release(&training);
    return status;
}

static rgd_status compare(rgd_lab *lab, rgd_setup *setup, rgd_splitting *instance,
                          rgd_source **source) {
    int64_t colours[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++)
        colours[i] = i % 2;
    double planted[2 * DIM] = {}, gradient[2 * DIM]; // each has room for a column
    rgd_encode_split(SIZE, colours, planted);
    RGD_TRY(rgd_setup_open(setup, lab, planted, DIM,
                           "patches=2 samples=%g init=normal:1 runs=%d steps=3000 lr=1 tol=1e-9 "
                           "precision=f64 seed=42",
                           lab->premise, STARTS));
    RGD_TRY(rgd_splitting_reserve(instance, SIZE, SUBSETS * SUBSET_SIZE, lab->error));
    draw_subsets(colours, instance);
    RGD_TRY(rgd_splitting_source(setup->backend, instance, false, source, lab->error));
    rgd_estimate at_planted;
    RGD_TRY(rgd_estimate_at(*source, planted, gradient, &at_planted, lab->error));

    outcome gaussian = {&lab->table, GAUSSIAN_LOSS}, splitting = {&lab->table, SPLITTING_LOSS};
    RGD_TRY(train(lab, &setup->problem, setup->source, instance, &gaussian));
    // About 1/L: with every unit active, the subsets alone give a curvature of 20^2 / (2 * 40).
    setup->problem.settings.given.lr = true;
    setup->problem.settings.lr = 2.0 * ELEMENTS / (SUBSET_SIZE * SUBSET_SIZE);
    RGD_TRY(train(lab, &setup->problem, *source, instance, &splitting));

    rgd_find(lab, (rgd_finding){"the planted filter's loss on the splitting set", RGD_WITHIN, 0,
                                at_planted.loss});
    rgd_find(lab, (rgd_finding){"starts that reach the threshold on the splitting set", RGD_AT_MOST,
                                0, splitting.solved});
    rgd_find(lab, (rgd_finding){"starts that reach it on as many Gaussian samples", RGD_AT_LEAST,
                                STARTS, gaussian.solved});
    rgd_remark(lab,
               "The cause is dead units, not hardness: on average %.1f of %d elements end with no "
               "positive entry, and %d of %d stuck filters still decode to a valid split.",
               (double)splitting.dead_elements / STARTS, ELEMENTS, splitting.valid_splits, STARTS);
    rgd_remark(lab, "The set has ten samples a weight. The reduction allows at most one, and with "
                    "so few, descent fails on Gaussian inputs too.");
    return RGD_OK;
}

static rgd_status run(rgd_lab *lab) {
    lab->table = rgd_table_with("run,step,splitting_loss,gaussian_loss,threshold");
    lab->figure = (rgd_figure){
        "One planted filter, two kinds of input, ten starts",
        {{"step", "loss", true, true,
          .curves = {
              {"set splitting", &lab->table, STEP, SPLITTING_LOSS, .stroke = RGD_DOTS, .colour = 1},
              {"Gaussian", &lab->table, STEP, GAUSSIAN_LOSS, .stroke = RGD_DOTS},
              {"threshold", &lab->table, STEP, THRESHOLD, .colour = 2}}}}};
    rgd_setup setup = {};
    rgd_splitting instance = {};
    rgd_source *source = nullptr;
    const rgd_status status = compare(lab, &setup, &instance, &source);
    rgd_source_destroy(source);
    rgd_splitting_release(&instance);
    rgd_setup_close(&setup);
    return status;
}

const rgd_experiment rgd_tractability_gap_experiment = {
    "tractability-gap",
    "descent fails on set-splitting inputs, and succeeds on Gaussian ones",
    "Gaussian samples",
    ELEMENTS + SUBSETS,
    DIM,
    run};
