// Short ways for tests to call the public API.
#pragma once

#include <relugd/relugd.h>

#include <gtest/gtest.h>
#include <jansson.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

using Vector = std::vector<double>;

// A row-major view.
template <typename real>
rgd_array matrix(const std::vector<real> &values, int64_t columns) {
    const int64_t size = sizeof(real), rows = static_cast<int64_t>(values.size()) / columns;
    return {values.data(), RGD_FLOAT, size, rows, columns, columns * size, size};
}

// Settings from "name=value name=value flag".
class Settings {
public:
    Settings(const std::string &options) {
        std::istringstream words(options);
        for (std::string word; words >> word && error.status == RGD_OK;) {
            const size_t equals = word.find('=');
            const std::string value =
                equals == std::string::npos ? "true" : word.substr(equals + 1);
            rgd_set(get(), word.substr(0, equals).c_str(), value.c_str(), &error);
        }
    }
    Settings(const char *options) : Settings(std::string(options)) {}

    Settings &with(const char *name, const Vector &values) {
        EXPECT_EQ(rgd_set_vector(get(), name, values.data(), values.size(), nullptr), RGD_OK);
        return *this;
    }

    Settings &lent(const char *name, const rgd_array &array) {
        EXPECT_EQ(rgd_set_array(get(), name, &array, nullptr), RGD_OK);
        return *this;
    }

    rgd_settings *get() const {
        return handle.get();
    }

    rgd_error error = {};

private:
    std::shared_ptr<rgd_settings> handle{rgd_settings_create(), rgd_settings_destroy};
};

class Outcome {
public:
    Outcome(rgd_command_function *command, const Settings &settings,
            const rgd_observer *observer = nullptr)
        : status(settings.error.status) {
        rgd_error error = settings.error;
        rgd_report *made = nullptr;
        if (status == RGD_OK)
            status = command(settings.get(), observer, &made, &error);
        report.reset(made, rgd_report_destroy);
        message = error.message;
        if (made)
            json.reset(json_loads(rgd_report_json(made), 0, nullptr), json_decref);
    }

    // The JSON value at a path such as "runs.0.loss"; nullptr if there is none.
    json_t *at(const std::string &path) const {
        json_t *value = json.get();
        std::istringstream keys(path);
        for (std::string key; std::getline(keys, key, '.');)
            value = json_is_array(value) ? json_array_get(value, std::stoul(key))
                                         : json_object_get(value, key.c_str());
        return value;
    }

    double number(const std::string &path) const {
        return json_is_number(at(path)) ? json_number_value(at(path)) : NAN;
    }

    std::string string(const std::string &path) const {
        return json_is_string(at(path)) ? json_string_value(at(path)) : "";
    }

    Vector array(const char *name) const {
        size_t count = 0;
        const double *values = rgd_report_array(kept(), name, &count);
        return {values, values + count};
    }

    rgd_run run(size_t index = 0) const {
        return rgd_report_runs(kept(), nullptr)[index];
    }

    std::string text() const {
        return rgd_report_text(kept());
    }

    rgd_status status;
    std::string message;
    std::shared_ptr<rgd_report> report;

private:
    const rgd_report *kept() const {
        if (!report)
            throw std::runtime_error("no report: " + message);
        return report.get();
    }

    std::shared_ptr<json_t> json;
};

inline testing::AssertionResult mentions(const std::string &text, const std::string &part) {
    return testing::AssertionResult(text.contains(part))
           << "'" << text << "' should mention '" << part << "'";
}

inline testing::AssertionResult are_near(const Vector &a, const Vector &b, double tolerance) {
    if (a.empty() || a.size() != b.size())
        return testing::AssertionFailure() << "sizes " << a.size() << " and " << b.size();
    for (size_t i = 0; i < a.size(); i++)
        if (!(std::abs(a[i] - b[i]) <= tolerance))
            return testing::AssertionFailure() << "entry " << i << " is off by " << a[i] - b[i];
    return testing::AssertionSuccess();
}

inline std::string exact(double value) {
    std::ostringstream text;
    text << std::hexfloat << value;
    return text.str();
}

template <typename real>
struct Samples {
    Samples(const std::string &options, int64_t length, int64_t rows, int64_t first_row = 0)
        : x(rows * length, NAN), y(rows, NAN) {
        const Settings settings(options + (sizeof(real) == 8 ? " precision=f64" : ""));
        rgd_error error = settings.error;
        rgd_draw(settings.get(), first_row, rows, x.data(), y.data(), &error);
        EXPECT_EQ(error.status, RGD_OK) << error.message;
    }

    std::vector<real> x, y;
};

class Folder {
public:
    Folder() : path(testing::TempDir() + "relugd-XXXXXX") {
        EXPECT_NE(mkdtemp(path.data()), nullptr);
    }
    Folder(const Folder &) = delete;
    ~Folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    std::string read(const std::string &name) const {
        std::ostringstream content;
        content << std::ifstream(path + "/" + name).rdbuf();
        return content.str();
    }

    std::string write(const std::string &name, const std::string &content) const {
        const std::filesystem::path file = path + "/" + name;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file) << content;
        return file;
    }

    long file_count() const {
        return std::distance(std::filesystem::directory_iterator(path), {});
    }

    std::string path;
};

// Small problems that between them launch each kind of CUDA kernel.
inline const char *const EVERY_KERNEL[] = {
    "dim=3 samples=50000",
    "dim=2056 samples=70 precision=bf16 inputs=ball",
    "dim=30 samples=300 batch=70",
    "dim=300 samples=900 source=lazy",
    "dim=9 samples=2000 runs=2",
    "dim=5 patches=4 samples=99 bias",
    "dim=200 samples=700 inputs=ball",
    "dim=2052 samples=70 bias",
    "dim=9001 samples=20 inputs=ball",
    "dim=17000 samples=20 sleep=on",
    "dim=4101 samples=20 units=3 precision=bf16",
    "dim=600 samples=250 runs=3",
    "dim=600 samples=250 sleep=on source=regenerated",
    "dim=70 samples=250 units=2 runs=2 activation=erf spherical noise=0.1",
    "dim=7 patches=3 samples=250 units=3 momentum bias",
    "dim=1100 samples=125 precision=f64",
    "dim=40 samples=700 route=general",
    "dim=8 patches=30 stride=3 samples=900",
    "dim=300 patches=3 samples=160"};

inline bool has_gpu() {
    static const bool found = json_is_true(Outcome(rgd_info, "").at("devices.0.available"));
    return found;
}

// A test that runs on each device. RELUGD_REQUIRE_GPU=1 turns a missing GPU into a failure.
class DeviceTest : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() != "cuda" || has_gpu())
            return;
        ASSERT_EQ(std::getenv("RELUGD_REQUIRE_GPU"), nullptr) << Outcome(rgd_info, "").text();
        GTEST_SKIP() << "no GPU";
    }

    static std::string on(const std::string &options) {
        return options + " device=" + GetParam();
    }
};

#define ON_DEVICES(suite, ...)                                                                     \
    class suite : public DeviceTest {};                                                            \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__),                                \
                             [](const auto &device) { return device.param; })
#define ON_EVERY_DEVICE(suite) ON_DEVICES(suite, "cuda", "cpu", "reference")
