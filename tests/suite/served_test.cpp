// The docs' table of what each source and back end serves.
#include "support.h"

#include <regex>

namespace {

using Row = std::vector<std::string>;

// "`--a 1 --b`" becomes "a=1 b".
std::string as_settings(std::string cell) {
    cell = std::regex_replace(cell, std::regex("(--[a-z-]+) ([^-])"), "$1=$2");
    cell = std::regex_replace(cell, std::regex("--|`|^ +| +$"), "");
    return std::regex_replace(cell, std::regex("FILE"), RGD_TEST_DATA "/files/plain.csv");
}

std::vector<Row> read_table() {
    std::ifstream page(RGD_TEST_DATA "/../../docs/networks.md");
    std::vector<Row> rows;
    std::string line;
    while (std::getline(page, line) && line != "## What serves what")
        ;
    while (std::getline(page, line))
        if (line.starts_with("| ")) {
            std::istringstream cells(line.substr(1));
            rows.emplace_back();
            for (std::string cell; std::getline(cells, cell, '|');)
                rows.back().push_back(as_settings(cell));
        }
    return rows;
}

ON_EVERY_DEVICE(Served);

TEST_P(Served, IsWhatTheDocsSay) {
    const std::vector<Row> table = read_table();
    ASSERT_GT(table.size(), 10);
    for (size_t column = 1; column < table[0].size(); column++) {
        const std::string &engine = table[0][column];
        const bool is_source = engine.starts_with("source");
        if (is_source ? GetParam() != "cpu" : engine != "device=" + GetParam())
            continue;
        for (size_t row = 1; row < table.size(); row++) {
            const std::string options = table[row][0] + " " + engine, &said = table[row][column];
            if (said.empty())
                continue;
            const Outcome outcome(rgd_train, on("dim=5 steps=1 " + options));
            EXPECT_EQ(outcome.status, said == "yes" ? RGD_OK : RGD_BAD_INPUT)
                << options << ": " << outcome.message;
        }
    }
}

} // namespace
