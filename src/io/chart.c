#include "io/chart.h"

#include "base/error.h"
#include "base/portable.h"
#include "io/output.h"

#include <math.h>
#include <string.h>

constexpr int PANEL_WIDTH = 470;
constexpr int HEIGHT = 380;
constexpr int LEFT = 72;
constexpr int RIGHT = 24;
constexpr int TOP = 44;
constexpr int BOTTOM = 52;
constexpr int LEGEND_LINE = 17;
constexpr int LEGEND_KEY = 30;
constexpr int CHARACTER_WIDTH = 7;

// Okabe and Ito's palette, which colour-blind readers can tell apart.
static const char *const COLOURS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000", "#999999"};

// Values are held as drawn: logarithms, on a log axis.
typedef struct {
    bool log;
    double low, high, tick;
    double from, to; // pixels
    const char *const *words;
} axis;

static double as_drawn(const axis *a, double value) {
    return a->log ? log10(value) : value;
}

static double pixel(const axis *a, double drawn) {
    return a->from + (drawn - a->low) / (a->high - a->low) * (a->to - a->from);
}

static void include(axis *a, double drawn) {
    a->low = fmin(a->low, drawn);
    a->high = fmax(a->high, drawn);
}

// Widens the range to whole ticks of 1, 2 or 5 times a power of ten; whole decades on a log axis.
static void choose_ticks(axis *a) {
    if (a->low > a->high)
        a->low = a->high = 0;
    if (a->high - a->low <= 1e-9 * fabs(a->high)) {
        const double margin = a->log || a->high == 0 ? 0.5 : 0.1 * fabs(a->high);
        a->low -= margin, a->high += margin;
    }
    const double rough = (a->high - a->low) / 7, power = pow(10, floor(log10(rough)));
    a->tick = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    a->tick = a->log ? fmax(1, a->tick) : a->tick;
    a->low = floor(a->low / a->tick + 1e-3) * a->tick;
    a->high = ceil(a->high / a->tick - 1e-3) * a->tick;
}

static int64_t row_count(const rgd_curve *curve) {
    return curve->rows ? curve->rows : curve->table->rows - curve->first_row;
}

// The curve's i-th point, with y from `offset` columns further on. False if it cannot be shown.
static bool point_at(const rgd_curve *curve, const axis axes[2], int64_t i, int offset,
                     double point[2]) {
    const double *row = rgd_table_row(curve->table, curve->first_row + i);
    point[0] = as_drawn(&axes[0], row[curve->x]);
    point[1] = as_drawn(&axes[1], row[curve->y + offset]);
    return fabs(point[0]) < 1e300 && fabs(point[1]) < 1e300;
}

static void write_text(FILE *svg, const char *attributes, double x, double y, const char *text) {
    fprintf(svg, "<text transform='translate(%.1f %.1f)%s>", x, y, attributes);
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(svg, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, svg);
    }
    fputs("</text>\n", svg);
}

static void write_grid(FILE *svg, const axis axes[2]) {
    for (int vertical = 0; vertical < 2; vertical++) {
        const axis *a = &axes[vertical], *across = &axes[!vertical];
        for (long i = lround(a->low / a->tick); i <= lround(a->high / a->tick); i++) {
            const double value = (double)i * a->tick, at = pixel(a, value);
            char label[32];
            if (a->words && (value == a->low || value == a->high))
                continue;
            if (a->words)
                snprintf(label, sizeof label, "%s", a->words[i - 1]);
            else if (a->log && fabs(value) > 3)
                snprintf(label, sizeof label, "1e%.0f", value);
            else
                snprintf(label, sizeof label, "%g", a->log ? pow(10, value) : value);
            if (vertical) {
                fprintf(svg, "<path d='M%g %.1fH%g' stroke='#e4e4e4'/>", across->from, at,
                        across->to);
                write_text(svg, "' text-anchor='end'", across->from - 7, at + 4, label);
            } else {
                fprintf(svg, "<path d='M%.1f %gV%g' stroke='#e4e4e4'/>", at, across->from,
                        across->to);
                write_text(svg, "' text-anchor='middle'", at, across->from + 17, label);
            }
        }
    }
    fprintf(svg, "<path d='M%g %gV%gH%g' fill='none' stroke='#555'/>\n", axes[0].from, axes[1].to,
            axes[1].from, axes[0].to);
}

// Opens a polyline in the curve's style, up to its list of points.
static void begin_stroke(FILE *svg, const rgd_curve *curve) {
    const int colour = curve->colour % RGD_LENGTH(COLOURS);
    // librsvg draws no markers on a stroke of width 0.
    fprintf(svg, "<polyline fill='none' stroke='%s' stroke-width='1.8'",
            curve->stroke == RGD_DOTS ? "none" : COLOURS[colour]);
    if (curve->stroke == RGD_DASHED)
        fputs(" stroke-dasharray='6 4'", svg);
    if (curve->stroke >= RGD_DOTS || row_count(curve) == 1)
        fprintf(svg, " style='marker:url(#dot%d)'", colour);
    fputs(" points='", svg);
}

static void write_points(FILE *svg, const rgd_curve *curve, const axis axes[2], int offset) {
    const int64_t count = row_count(curve);
    for (int64_t i = 0; i < count; i++) {
        double point[2];
        // An interval's upper edge runs backwards, to close the band.
        if (point_at(curve, axes, offset == 2 ? count - 1 - i : i, offset, point))
            fprintf(svg, "%.1f,%.1f ", pixel(&axes[0], point[0]), pixel(&axes[1], point[1]));
    }
}

static void write_curve(FILE *svg, const rgd_curve *curve, const axis axes[2]) {
    if (curve->band) {
        fprintf(svg, "<polygon fill='%s' opacity='0.15' points='",
                COLOURS[curve->colour % RGD_LENGTH(COLOURS)]);
        write_points(svg, curve, axes, 1);
        write_points(svg, curve, axes, 2);
        fputs("'/>\n", svg);
    }
    begin_stroke(svg, curve);
    write_points(svg, curve, axes, 0);
    fputs("'/>\n", svg);
}

static int curve_count(const rgd_panel *panel) {
    int count = 0;
    while (count < RGD_MAX_CURVES && panel->curves[count].table)
        count++;
    return count;
}

// Flows the labels under the panel, where they hide nothing. Returns the height that they take;
// with no file, only measures.
static int write_legend(FILE *svg, const rgd_panel *panel, int left) {
    int x = PANEL_WIDTH, height = 0;
    for (int i = 0; i < curve_count(panel); i++) {
        const rgd_curve *curve = &panel->curves[i];
        if (!curve->label)
            continue;
        const int width = LEGEND_KEY + CHARACTER_WIDTH * ((int)strlen(curve->label) + 2);
        if (x + width > PANEL_WIDTH)
            x = LEFT, height += LEGEND_LINE;
        const int y = HEIGHT + height - 12;
        if (svg) {
            begin_stroke(svg, curve);
            fprintf(svg, "%d,%d %d,%d'/>", left + x, y, left + x + LEGEND_KEY - 8, y);
            write_text(svg, "'", left + x + LEGEND_KEY, y + 4, curve->label);
        }
        x += width;
    }
    return height;
}

static void write_panel(FILE *svg, const rgd_panel *panel, int left) {
    axis axes[2] = {{panel->log_x, INFINITY, -INFINITY, 0, left + LEFT, left + PANEL_WIDTH - RIGHT},
                    {panel->log_y, INFINITY, -INFINITY, 0, HEIGHT - BOTTOM, TOP}};
    for (const rgd_curve *curve = panel->curves; curve < panel->curves + curve_count(panel);
         curve++)
        for (int64_t i = 0; i < row_count(curve); i++)
            for (int offset = 0; offset < (curve->band ? 3 : 1); offset++) {
                double point[2];
                if (point_at(curve, axes, i, offset, point))
                    include(&axes[0], point[0]), include(&axes[1], point[1]);
            }
    if (panel->share_y)
        include(&axes[1], 0), include(&axes[1], 1);
    choose_ticks(&axes[0]);
    if (panel->x_words)
        axes[0] =
            (axis){false, 0, panel->x_word_count + 1, 1, axes[0].from, axes[0].to, panel->x_words};
    choose_ticks(&axes[1]);

    write_grid(svg, axes);
    write_text(svg, "' text-anchor='middle'", (axes[0].from + axes[0].to) / 2, axes[1].from + 37,
               panel->x_label);
    write_text(svg, " rotate(-90)' text-anchor='middle'", left + 20,
               (axes[1].from + axes[1].to) / 2, panel->y_label);
    for (int i = 0; i < curve_count(panel); i++)
        write_curve(svg, &panel->curves[i], axes);
    write_legend(svg, panel, left);
}

void rgd_add_curve(rgd_panel *panel, rgd_curve curve) {
    const int count = curve_count(panel);
    if (count < RGD_MAX_CURVES)
        panel->curves[count] = curve;
}

void rgd_write_figure(FILE *svg, const rgd_figure *figure) {
    int panels = 0, legend = 0;
    for (; panels < RGD_MAX_PANELS && figure->panels[panels].y_label; panels++)
        legend = (int)rgd_max(legend, write_legend(nullptr, &figure->panels[panels], 0));
    const int width = panels * PANEL_WIDTH, height = HEIGHT + legend;

    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12' fill='#222'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            width, height, width, height);
    for (int i = 0; i < RGD_LENGTH(COLOURS); i++)
        fprintf(svg,
                "<marker id='dot%d' markerUnits='userSpaceOnUse' overflow='visible'>"
                "<circle r='2.4' fill='%s'/></marker>\n",
                i, COLOURS[i]);
    write_text(svg, "' text-anchor='middle' font-size='14'", width / 2.0, 24, figure->title);
    for (int i = 0; i < panels; i++)
        write_panel(svg, &figure->panels[i], i * PANEL_WIDTH);
    fputs("</svg>\n", svg);
}

rgd_status rgd_save_figure(const char *folder, const char *name, const rgd_figure *figure,
                           rgd_error *error) {
    rgd_file file;
    RGD_TRY(rgd_file_begin(&file, folder, name, error));
    rgd_write_figure(file.stream, figure);
    return rgd_file_commit(&file, error);
}
