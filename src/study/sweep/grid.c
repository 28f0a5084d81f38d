#include "study/sweep/grid.h"

#include "base/error.h"
#include "random/philox.h"

#include <stdlib.h>
#include <string.h>

// Reads a number with an optional d. Returns what follows, or null.
static const char *scan_amount(const char *text, double *number, bool *per_dim) {
    const char *rest = rgd_scan_number(text, number);
    *per_dim = rest && *rest == 'd';
    return *per_dim ? rest + 1 : rest;
}

static rgd_status add_value(rgd_axis *axis, const char *text, size_t length, rgd_error *error) {
    for (; length > 0 && *text == ' '; length--)
        text++;
    rgd_axis_value *value = &axis->values[axis->count++];
    *value = (rgd_axis_value){strndup(text, length), NAN, rgd_settings_create()};
    if (!value->text || !value->settings)
        return RGD_NO_MEMORY(error);
    // It becomes a CSV field, which a spreadsheet must not take for a formula.
    if (strpbrk(value->text, "\"\r\n") || strspn(value->text, "=@") > 0)
        return RGD_REFUSE(error, "a value may hold no quote or line break, nor start with = or @");
    RGD_TRY(rgd_set(value->settings, axis->row->option.name, value->text, error));

    double number;
    bool per_dim;
    const char *rest = scan_amount(value->text, &number, &per_dim);
    if (rest && !*rest && axis->row->kind == &rgd_VECTOR_kind)
        return RGD_REFUSE(error,
                          "commas part the cells here, so give laws such as sphere:1,sphere:2");
    value->number = rest && !*rest ? number : NAN;
    if (axis->count == 1)
        axis->numeric = true, axis->per_dim = per_dim;
    axis->numeric &= !isnan(value->number) && per_dim == axis->per_dim;
    axis->per_dim &= axis->numeric;
    return RGD_OK;
}

static rgd_status make_room(rgd_axis *axis, double count, rgd_error *error) {
    if (count > RGD_MAX_CELLS)
        return RGD_REFUSE(error, "that is %g values, and the limit is %d", count, RGD_MAX_CELLS);
    axis->values = calloc((size_t)count, sizeof *axis->values);
    return axis->values ? RGD_OK : RGD_NO_MEMORY(error);
}

static rgd_status parse_range(rgd_axis *axis, const char *text, rgd_error *error) {
    double parts[3]; // low, high, step
    bool per_dim[3];
    for (int i = 0; i < 3; i++, text++) {
        text = scan_amount(text, &parts[i], &per_dim[i]);
        if (!text || *text != (i < 2 ? ':' : '\0') || per_dim[i] != per_dim[0])
            return RGD_REFUSE(error,
                              "write a range as LOW:HIGH:STEP, with d on all three or on none");
    }
    const double low = parts[0], step = parts[2], steps = (parts[1] - low) / step;
    if (step == 0 || !(steps >= 0))
        return RGD_REFUSE(error, "the step does not lead from %g to %g", low, parts[1]);
    const double count = floor(steps + 1e-9) + 1;
    RGD_TRY(make_room(axis, count, error));
    for (int64_t i = 0; i < (int64_t)count; i++) {
        // 15 digits hide the rounding of 0.1 + 0.2, except where the true sum is zero.
        const double value = low + (double)i * step;
        char word[40];
        const int length =
            snprintf(word, sizeof word, "%.15g%s",
                     i > 0 && fabs(value) < 1e-9 * fabs(step) ? 0 : value, per_dim[0] ? "d" : "");
        RGD_TRY(add_value(axis, word, (size_t)length, error));
    }
    return RGD_OK;
}

static rgd_status parse_values(rgd_axis *axis, const char *text, rgd_error *error) {
    double first;
    bool per_dim;
    const char *rest = scan_amount(text, &first, &per_dim);
    if (rest && *rest == ':')
        return parse_range(axis, text, error);
    double count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ',';
    RGD_TRY(make_room(axis, count, error));
    for (; (double)axis->count < count; text += strcspn(text, ",") + 1)
        RGD_TRY(add_value(axis, text, strcspn(text, ","), error));
    return RGD_OK;
}

static rgd_status parse_axis(rgd_grid *grid, const char *text, rgd_error *error) {
    rgd_axis *axis = &grid->axes[grid->axis_count++];
    text += strspn(text, "-");
    const char *equals = strchr(text, '=');
    if (!equals)
        return RGD_REFUSE(error, "write NAME=a,b,c or NAME=LOW:HIGH:STEP");
    char name[48];
    snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
    RGD_TRY(rgd_find_option(name, &axis->row, error));

    const rgd_option *option = &axis->row->option;
    if (strcmp(option->name, "seed") == 0)
        return RGD_REFUSE(error, "every trial has a seed of its own: use --trials");
    if (!(option->commands & RGD_TRAIN) || strcmp(option->group, "Output") == 0 ||
        strcmp(option->name, "threads") == 0)
        return RGD_REFUSE(error, "that option cannot change a trial");
    if (rgd_is_given(grid->base, axis->row))
        return RGD_REFUSE(error, "%s is also given a fixed value: drop one", rgd_spell(name).text);
    for (const rgd_axis *earlier = grid->axes; earlier < axis; earlier++)
        if (earlier->row == axis->row)
            return RGD_REFUSE(error, "%s is varied twice: drop one", rgd_spell(name).text);
    RGD_TRY(parse_values(axis, equals + 1, error));

    grid->cells *= axis->count;
    if (grid->cells > RGD_MAX_CELLS)
        return RGD_REFUSE(error, "that makes %ld cells, and the limit is %d", grid->cells,
                          RGD_MAX_CELLS);
    return RGD_OK;
}

rgd_status rgd_grid_parse(rgd_grid *grid, const rgd_settings *base, rgd_error *error) {
    *grid = (rgd_grid){.base = base, .cells = 1};
    for (int i = 0; i < base->vary.count; i++) {
        const char *text = base->vary.at[i];
        rgd_error reason;
        if (parse_axis(grid, text, &reason) != RGD_OK)
            return RGD_FAIL(error, reason.status, "--vary '%.*s': %s",
                            (int)rgd_min((int64_t)strcspn(text, "\r\n"), 80), text, reason.message);
    }
    return RGD_OK;
}

void rgd_grid_release(rgd_grid *grid) {
    for (rgd_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
        for (int64_t i = 0; i < axis->count; i++) {
            free(axis->values[i].text);
            rgd_settings_destroy(axis->values[i].settings);
        }
        free(axis->values);
    }
}

int64_t rgd_grid_place(const rgd_grid *grid, int64_t cell, int axis) {
    for (int later = grid->axis_count - 1; later > axis; later--)
        cell /= grid->axes[later].count;
    return cell % grid->axes[axis].count;
}

rgd_settings rgd_trial_settings(const rgd_grid *grid, int64_t cell, int64_t trial) {
    rgd_settings settings = *grid->base;
    for (int axis = 0; axis < grid->axis_count; axis++)
        rgd_borrow_option(&settings, rgd_grid_value(grid, cell, axis)->settings,
                          grid->axes[axis].row);
    if (!grid->base->given.patches && settings.given.patches && settings.patches == 1)
        settings.given.stride = false;              // it is there for the other cells
    settings.team.rank = 0, settings.team.size = 1; // a trial is one process's
    // 48 bits, because a spreadsheet keeps only 15 digits.
    uint32_t words[4];
    rgd_philox(&(rgd_law){.seed = (uint64_t)settings.seed, .stream = RGD_TRIAL_STREAM}, cell, trial,
               words);
    settings.seed = (int64_t)words[0] << 16 | words[1] >> 16;
    return settings;
}

rgd_cell_name rgd_name_cell(const rgd_grid *grid, int64_t cell, int omitted_axis) {
    rgd_cell_name name = {""};
    for (int axis = 0; axis < grid->axis_count; axis++) {
        const size_t used = strlen(name.text);
        if (axis != omitted_axis)
            snprintf(name.text + used, sizeof name.text - used, "%s%s=%s", used ? " " : "",
                     grid->axes[axis].row->option.name, rgd_grid_value(grid, cell, axis)->text);
    }
    return name;
}
