#include "support.h"

extern "C" {
#include "study/papers/lab.h"
}

#include <algorithm>

namespace {

std::vector<const rgd_experiment *> catalogue() {
    std::vector<const rgd_experiment *> all;
    while (const rgd_experiment *next = rgd_experiment_at(static_cast<int>(all.size())))
        all.push_back(next);
    return all;
}

class Papers : public testing::TestWithParam<const rgd_experiment *> {};

INSTANTIATE_TEST_SUITE_P(, Papers, testing::ValuesIn(catalogue()), [](const auto &experiment) {
    std::string name = experiment.param->name;
    std::ranges::replace(name, '-', '_');
    return name;
});

TEST_P(Papers, HoldsAndWritesItsTableAndFigure) {
    const Folder folder;
    const std::string name = GetParam()->name;
    const Outcome outcome(rgd_reproduce, "device=cpu experiment=" + name + " out=" + folder.path);
    EXPECT_EQ(outcome.string("0.name"), name);
    EXPECT_TRUE(json_is_true(outcome.at("0.holds"))) << outcome.text();
    const std::string table = folder.read(name + ".csv");
    EXPECT_GT(std::count(table.begin(), table.end(), '\n'), 2);
    EXPECT_TRUE(mentions(folder.read(name + ".svg"), "<polyline"));
}

TEST_P(Papers, FailsOnAFalsePremise) {
    rgd_error error = {};
    rgd_lab lab = rgd_lab_open(GetParam()->false_premise, RGD_DEVICE_CPU, 0, nullptr, &error);
    EXPECT_EQ(GetParam()->run(&lab), RGD_OK) << error.message;
    EXPECT_FALSE(lab.holds) << GetParam()->premise_name << " = " << GetParam()->false_premise;
    rgd_lab_close(&lab);
}

TEST(Findings, ANaNNeverHoldsAndOnlyCorrectedClaimsDecide) {
    for (const rgd_relation relation : {RGD_AT_LEAST, RGD_AT_MOST, RGD_WITHIN}) {
        rgd_lab lab = rgd_lab_open(0, RGD_DEVICE_CPU, 0, nullptr, nullptr);
        rgd_find(&lab, {"true", relation, 1, 1, 0, false});
        rgd_find(&lab, {"misprinted", relation, 1, NAN, 1, true});
        EXPECT_TRUE(lab.holds);
        rgd_find(&lab, {"unknown", relation, 1, NAN, 1, false});
        EXPECT_FALSE(lab.holds);
        rgd_lab_close(&lab);
    }
}

} // namespace
