// Resumes the run of tests/data/checkpoint-format-1.rgd from the input, signed anew so that the
// hash lets it through.
#include "harness.h"

#include "descent/checkpoint.h"
#include "io/archive.h"

#include <string.h>
#include <sys/stat.h>

#define FOLDER "run"

static const char *const OPTIONS[][2] = {
    {"device", "reference"}, {"dim", "3"}, {"samples", "40"}, {"runs", "2"},   {"bias", "true"},
    {"batch", "8"},          {"tol", "0"}, {"steps", "30"},   {"out", FOLDER}, {"resume", "true"}};

// False if the first line is not JSON.
static bool write_signed(const uint8_t *data, size_t size) {
    const uint8_t *newline = memchr(data, '\n', size);
    json_t *header =
        newline ? json_loadb((const char *)data, (size_t)(newline - data), 0, nullptr) : nullptr;
    if (!header)
        return false;
    rgd_archive_writer writer;
    mkdir(FOLDER, 0777);
    REQUIRE(rgd_archive_begin(&writer, FOLDER "/" RGD_CHECKPOINT_NAME, header, nullptr) == RGD_OK);
    double value;
    for (const uint8_t *at = newline + 1;
         (size_t)(data + size - at) >= sizeof value + sizeof writer.hash; at += sizeof(double)) {
        memcpy(&value, at, sizeof value);
        rgd_archive_put(&writer, &value, 1);
    }
    REQUIRE(rgd_archive_commit(&writer, nullptr) == RGD_OK);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rgd_archive unsigned_input;
    rgd_archive_load(&unsigned_input, file_of(data, size), nullptr);
    rgd_archive_release(&unsigned_input);
    if (!write_signed(data, size))
        return 0;

    rgd_settings *settings = rgd_settings_create();
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++)
        REQUIRE(rgd_set(settings, OPTIONS[i][0], OPTIONS[i][1], nullptr) == RGD_OK);
    rgd_report *report;
    rgd_error error;
    if (rgd_train(settings, nullptr, &report, &error) != RGD_OK)
        require_one_line(error.message);
    rgd_report_destroy(report);
    rgd_settings_destroy(settings);
    return 0;
}
