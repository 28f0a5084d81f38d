// Appendix E: at any stride, the loss is zero at the teacher alone.
#include "study/papers/convnet_rig.h"

#include <stdio.h>

enum {
    DIM = 4,
    PATCHES = 10,
    TEACHERS = 25,
    STUDENTS = 50,
    DISTANCE = 1,
    LEAST_LOSS,
    LEAST_SAMPLED_LOSS,
    COLUMNS
};

// Far above rounding, and far below any curvature that these problems have.
constexpr double CLEARLY_POSITIVE = 1e-6;

typedef struct {
    double least_ratio, largest_ratio; // of the loss to the squared distance
    double at_teacher;
} extremes;

static double distance_at(int student) {
    return 2 * pow(10, -3.0 * student / (STUDENTS - 1));
}

// Keeps the least loss seen at each distance. The premise is a bias that both filters have.
static void survey(rgd_convnet_rig *rig, int stride, const char *source, extremes *found,
                   double least_losses[STUDENTS]) {
    const double bias = rig->lab->premise;
    char options[80];
    snprintf(options, sizeof options, bias == 0 ? "%s" : "%s teacher_bias=%.17g", source, bias);
    for (int i = 0; i < STUDENTS; i++)
        least_losses[i] = INFINITY;
    for (int trial = 0; trial < TEACHERS; trial++) {
        rgd_filter teacher = rgd_convnet_on_sphere(rig, DIM, 1);
        teacher.slots[RGD_BIAS] = bias;
        rgd_convnet_load(rig, teacher, DIM, PATCHES, stride, options);
        rgd_keep_largest(&found->at_teacher, rgd_convnet_read(rig, teacher).loss);
        for (int i = 0; i < STUDENTS; i++) {
            const double distance = distance_at(i);
            const rgd_filter offset = rgd_convnet_on_sphere(rig, DIM, distance);
            rgd_filter student = teacher;
            for (int j = 0; j < DIM; j++)
                student.w[j] += offset.w[j];
            const double loss = rgd_convnet_read(rig, student).loss;
            rgd_keep_least(&least_losses[i], loss);
            rgd_keep_least(&found->least_ratio, loss / (distance * distance));
            rgd_keep_largest(&found->largest_ratio, loss / (distance * distance));
        }
    }
}

static rgd_status run(rgd_lab *lab) {
    static const char *const LABELS[DIM] = {"stride 1", "stride 2", "stride 3", "stride 4"};
    lab->table = rgd_table_with("stride,distance,least_loss,least_sampled_loss");
    lab->figure = (rgd_figure){"The least loss of 25 students at each distance; m = 4, k = 10",
                               {{"distance from the teacher", "exact loss", true, true},
                                {"distance from the teacher", "loss on 1000 samples", true, true}}};
    rgd_convnet_rig rig = {lab};
    extremes exact = {INFINITY}, sampled = {INFINITY};
    for (int stride = 1; stride <= DIM; stride++) {
        const int64_t first = lab->table.rows;
        double losses[STUDENTS], sampled_losses[STUDENTS];
        survey(&rig, stride, RGD_EXACT_GRADIENTS, &exact, losses);
        survey(&rig, stride, "samples=1000", &sampled, sampled_losses);
        for (int i = 0; i < STUDENTS; i++)
            rgd_table_append(&lab->table, (double[COLUMNS]){stride, distance_at(i), losses[i],
                                                            sampled_losses[i]});
        rgd_convnet_draw(lab, 0, LABELS[stride - 1], DISTANCE, LEAST_LOSS, first, RGD_LINE,
                         stride - 1);
        rgd_convnet_draw(lab, 1, nullptr, DISTANCE, LEAST_SAMPLED_LOSS, first, RGD_LINE,
                         stride - 1);
    }
    rgd_find(lab, (rgd_finding){"the least F / |w - v|^2 of 5000 pairs, at strides 1 to 4",
                                RGD_AT_LEAST, CLEARLY_POSITIVE, exact.least_ratio});
    rgd_find(lab, (rgd_finding){"the same on 1000 samples", RGD_AT_LEAST, CLEARLY_POSITIVE,
                                sampled.least_ratio});
    rgd_find(lab, (rgd_finding){"the largest loss at a teacher, on 1000 samples", RGD_AT_MOST,
                                1e-12, sampled.at_teacher});
    rgd_find(lab, (rgd_finding){
                      "Eq. 7: the largest F / |w - v|^2, against half the shortest input's length",
                      RGD_AT_MOST, (PATCHES - 1 + DIM) / 2.0, exact.largest_ratio});
    return rgd_convnet_close(&rig);
}

const rgd_experiment rgd_convnet_minimum_experiment = {
    "convnet-minimum",
    "the teacher is the only filter with zero loss (Appendix E)",
    "the bias of both filters",
    0,
    -8,
    run};
