#include <relugd/relugd.h>

#include <stdio.h>

int main(void) {
    const double teacher[] = {3, 0, -4};
    rgd_settings *settings = rgd_settings_create();
    rgd_report *report = NULL;
    rgd_error error = {RGD_FAILURE, "out of memory"};

    const bool failed = !settings || rgd_set(settings, "teacher-bias", "0.5", &error) ||
                        rgd_set_vector(settings, "teacher", teacher, 3, &error) ||
                        rgd_train(settings, NULL, &report, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        const rgd_run *run = rgd_report_runs(report, NULL);
        const double *w = rgd_report_array(report, "weights", NULL);
        printf("%s after %lld steps: w = (%.4f, %.4f, %.4f)\n", rgd_stop_name(run->stop),
               (long long)run->steps, w[0], w[1], w[2]);
    }
    rgd_report_destroy(report);
    rgd_settings_destroy(settings);
    return failed;
}
