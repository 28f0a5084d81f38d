#include "descent/trace.h"

#include "base/error.h"
#include "descent/geometry.h"
#include "descent/standardise.h"

#include <stdlib.h>
#include <string.h>

static const char HEADER[] = "run,step,loss,gradient_norm,error,angle,norm,bias,population_loss";
enum { RUN, STEP, LOSS, GRADIENT_NORM, ERROR, ANGLE, NORM, BIAS, POPULATION_LOSS, OVERLAPS };
static_assert(OVERLAPS == RGD_TRACE_BASICS, "checkpoints hold these rows");

constexpr int FEW_OVERLAPS = 16;       // of one run
constexpr int MOST_OVERLAPS = 1 << 15; // over all the runs
constexpr double FREE_WORK = 0x1p30;   // about a tenth of a second

// A run's ends always have it. The rows between share a tenth of the descent's own work, with
// FREE_WORK if they go to a file, and go without once that is spent.
static double population_loss(rgd_trace *trace, const rgd_run_state *state, const double *point) {
    const rgd_problem *problem = trace->problem;
    const rgd_data_set *data = &problem->data;
    if (rgd_is_exact(&problem->settings) && !problem->settings.average)
        return state->loss;
    if (!trace->population.workspaces)
        return NAN;
    const int64_t steps = rgd_steps_taken(state), batch = problem->schedule.batch;
    const double step_work = (double)(batch ? batch : data->samples) *
                             (double)(data->model.units * data->model.patches * data->model.dim);
    trace->spare_work +=
        (double)steps * (1 - 1 / RGD_TRACE_SPACING) * step_work / 10; // since the last row
    const bool between = steps > 0 && state->stop == RGD_RUNNING;
    if (between && trace->spare_work < 0)
        return NAN;
    trace->spare_work -= between ? rgd_population_work(data) : 0;
    return rgd_population_loss(&trace->population, point);
}

// The upper triangle of Q = W W', then R = W V': their names, or with a point their values.
static int walk_overlaps(const rgd_problem *problem, FILE *names, const double *point,
                         double *values) {
    const rgd_data_set *data = &problem->data;
    const int64_t units = data->model.units, length = rgd_column_length(&data->model);
    const int64_t teachers = data->teacher_model.units;
    const int64_t all = units * (units + 1) / 2 + units * teachers;
    const bool affordable = all <= FEW_OVERLAPS || all * problem->settings.runs <= MOST_OVERLAPS;
    int count = 0;
    for (int r = 0; r < 2 && affordable; r++)
        for (int64_t i = 0; i < units; i++)
            for (int64_t j = r ? 0 : i; j < (r ? teachers : units); j++, count++) {
                if (!names)
                    values[count] =
                        rgd_dot(point + i * length, (r ? data->teacher : point) + j * length,
                                data->model.dim);
                else
                    fprintf(names, ",%c_%ld_%ld", r ? 'R' : 'Q', i, j);
            }
    return count;
}

static void record(void *context, int64_t run, const rgd_run_state *state, const double *point) {
    rgd_trace *trace = context;
    const rgd_data_set *data = &trace->problem->data;
    const rgd_model *model = &data->model;
    if (trace->table.out_of_memory)
        return;
    if (data->supply) {
        point = memcpy(trace->in_own_units, point, (size_t)rgd_point_length(model) * sizeof *point);
        rgd_to_own_units(data->supply, model, trace->in_own_units, 1);
    }
    const bool lone = model->units == 1, one_pair = lone && data->teacher_model.units == 1;
    double *row = trace->row;
    row[RUN] = (double)run, row[STEP] = (double)rgd_steps_taken(state);
    row[LOSS] = state->loss, row[GRADIENT_NORM] = sqrt(state->gradient);
    row[ERROR] = rgd_error_of(data, trace->problem->sigma, point);
    row[ANGLE] = one_pair ? rgd_angle(point, data->teacher, model->dim) : NAN;
    row[NORM] = rgd_point_norm(model, point, 0);
    row[BIAS] = lone ? point[rgd_slot(model, RGD_BIAS)] : NAN;
    row[POPULATION_LOSS] = population_loss(trace, state, point);
    walk_overlaps(trace->problem, nullptr, point, row + OVERLAPS);
    rgd_table_append(&trace->table, row);
}

rgd_status rgd_trace_begin(rgd_trace *trace, const rgd_problem *problem, rgd_watcher *watcher,
                           rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    const rgd_data_set *data = &problem->data;
    *trace = (rgd_trace){problem, .spare_work = s->out || s->plot ? FREE_WORK : -1};
    *watcher = (rgd_watcher){record, trace, RGD_TRACE_SPACING};
    size_t length;
    FILE *names = open_memstream(&trace->header, &length);
    if (!names)
        return RGD_NO_MEMORY(error);
    fputs(HEADER, names);
    const int64_t columns = OVERLAPS + walk_overlaps(problem, names, nullptr, nullptr);
    trace->row = malloc((size_t)(columns + (data->supply ? rgd_point_length(&data->model) : 0)) *
                        sizeof(double));
    if (fclose(names) != 0 || !trace->row)
        return RGD_NO_MEMORY(error);
    trace->in_own_units = trace->row + columns;
    trace->table = rgd_table_with(trace->header);
    return rgd_test_is_exact(data) ? rgd_population_open(&trace->population, data, 1, error)
                                   : RGD_OK;
}

void rgd_trace_restore(rgd_trace *trace, const double *values, int64_t columns) {
    for (int64_t i = 0; i < trace->table.columns; i++)
        trace->row[i] = i < columns ? values[i] : NAN;
    rgd_table_append(&trace->table, trace->row);
}

rgd_status rgd_trace_end(rgd_trace *trace, rgd_error *error) {
    if (trace->table.out_of_memory)
        return RGD_NO_MEMORY(error);
    rgd_table_sort(&trace->table, 0, 2);
    return RGD_OK;
}

// Of the first run: each student unit in a colour of its own.
static void add_overlaps(const rgd_trace *trace, int64_t rows, rgd_panel *panel) {
    const rgd_data_set *data = &trace->problem->data;
    const int units = (int)data->model.units, first = OVERLAPS + units * (units + 1) / 2;
    const int count = trace->table.columns - first;
    if (count < 2 || count > RGD_MAX_CURVES)
        return;
    *panel =
        (rgd_panel){.x_label = "step", .y_label = "overlaps with the teacher's units, in run 0"};
    for (int i = 0; i < count; i++)
        rgd_add_curve(panel, (rgd_curve){nullptr, &trace->table, STEP, first + i, 0, rows, RGD_LINE,
                                         i / (count / units)});
}

void rgd_trace_figure(const rgd_trace *trace, const char *title, rgd_titled_figure *titled) {
    const rgd_table *table = &trace->table;
    const rgd_problem *problem = trace->problem;
    const bool both = !rgd_is_exact(&problem->settings) && trace->population.workspaces;
    constexpr int MOST_RUNS = RGD_MAX_CURVES / 2;
    snprintf(titled->title, sizeof titled->title,
             problem->settings.runs > MOST_RUNS ? "%s: the first %d runs" : "%s", title, MOST_RUNS);
    const int beside = rgd_weights_compare(&problem->data) ? ERROR : GRADIENT_NORM;
    rgd_figure *figure = &titled->figure;
    *figure = (rgd_figure){
        titled->title,
        {{.x_label = "step", .y_label = "loss", .log_y = true},
         {.x_label = "step",
          .y_label = beside == ERROR ? "relative error of the weights" : "length of the gradient",
          .log_y = true}}};
    for (int64_t first = 0, end = 0; first < table->rows; first = end) {
        const double run = rgd_table_row(table, first)[RUN];
        if (run >= MOST_RUNS)
            break;
        while (end < table->rows && rgd_table_row(table, end)[RUN] == run)
            end++;
        rgd_curve curve = {nullptr,     table,    STEP,     beside, first,
                           end - first, RGD_LINE, (int)run, false};
        rgd_add_curve(&figure->panels[1], curve);
        curve.y = LOSS;
        curve.label = both && first == 0 ? "on the samples" : nullptr;
        rgd_add_curve(&figure->panels[0], curve);
        curve.y = POPULATION_LOSS;
        curve.stroke = RGD_DASHED;
        curve.label = first == 0 ? "on the population" : nullptr;
        if (both)
            rgd_add_curve(&figure->panels[0], curve);
        if (first == 0)
            add_overlaps(trace, end, &figure->panels[2]);
    }
}

void rgd_trace_release(rgd_trace *trace) {
    rgd_table_release(&trace->table);
    rgd_population_close(&trace->population);
    free(trace->header);
    free(trace->row);
}
