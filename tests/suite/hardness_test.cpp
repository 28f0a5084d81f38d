#include "support.h"

extern "C" {
#include "study/hardness/chain.h"
#include "study/hardness/training_set.h"
}

#include <algorithm>
#include <cstring>
#include <random>

namespace {

const std::string PLAIN = "p cnf 3 2\n1 -2 3 0\n-1 2 0\n";

Outcome hardness_of(const std::string &cnf, const std::string &options = "",
                    const Vector &filter = {}) {
    const Folder folder;
    Settings settings("formula=" + folder.write("f.cnf", cnf) + " " + options);
    return {rgd_hardness, filter.empty() ? settings : settings.with("decode", filter)};
}

std::string inputs_of(const std::string &cnf) {
    const Folder folder;
    const Outcome outcome = hardness_of(cnf, "out=" + folder.path);
    EXPECT_EQ(outcome.status, RGD_OK) << outcome.message;
    return folder.read("x.npy");
}

void expect_refusal(const Outcome &outcome, const std::string &cause) {
    EXPECT_EQ(outcome.status, RGD_BAD_INPUT) << cause;
    EXPECT_TRUE(mentions(outcome.message, cause));
}

TEST(Dimacs, IsReadAsItIsFound) {
    const std::string expected = inputs_of(PLAIN);
    EXPECT_NE(inputs_of("p cnf 3 2\n1 2 3 0\n-1 2 0\n"), expected);
    for (const std::string &cnf : std::vector<std::string>{
             "c " + std::string(1 << 20, '7') + "\n" + PLAIN, "\xEF\xBB\xBF" + PLAIN,
             PLAIN + "%\n0\n\n", "p cnf 3 2\r\n1 -2 3 0\r\n-1 2 0", "p cnf 3 2\r1 -2 3 0\r-1 2 0\r",
             "\n p\tcnf  3 2 \n\n1\n-2\nc between\n\t3 0 -1\n2\n0\n",
             "p cnf 3 2\n1 1 -2 3 0 -1 +2 0\n"})
        EXPECT_EQ(inputs_of(cnf), expected) << cnf.substr(0, 60);
}

TEST(Dimacs, RefusalsNameTheLine) {
    for (const auto &[cnf, cause] : std::vector<std::pair<std::string, std::string>>{
             {"c\np cnf 3 2\n1 0\n", "line 2: the header declares 2 clauses"},
             {"p cnf 3 1000000000\n1 0\n", "line 1: the header declares"},
             {PLAIN + "3 0\n", "line 4: more clauses"},
             {"p cnf 3 1\r\n\r\n1 -4 0\r\n", "line 3: literal -4 is out of range"},
             {"p cnf 3 1\n-99999999999999999999 0\n", "line 2: literal"},
             {"p cnf 4 1\n1 2\n3 4 0\n", "line 2: clause 1 has more than three"},
             {"p cnf 3 1\n1 2.5 0\n", "line 2: '2.5'"},
             {"p cnf 3 1\n1 2", "line 2: the last clause"},
             {"1 2 0\n", "line 1: expected the header"},
             {"p wcnf 3 1\n", "line 1: expected the header"},
             {"p cnf -3 1\n", "line 1: expected the header"},
             {"c only\n", "line 1: the formula ends before"},
             {std::string("\xFF\xFEp\0", 4), "UTF-16"},
             {"", "empty"}})
        expect_refusal(hardness_of(cnf), cause);
}

TEST(Hardness, RefusesWhatItCannotDo) {
    expect_refusal({rgd_hardness, ""}, "needs a formula");
    expect_refusal({rgd_hardness, "formula=no/such.cnf"}, "no/such.cnf: cannot be opened");
    expect_refusal(hardness_of(PLAIN, "patches=1"), "--patches 2");
    expect_refusal(hardness_of(PLAIN, "decode=sphere:1"), "not a law");
    expect_refusal(hardness_of(PLAIN, "decode=1,2,3"),
                   "has 3 entries, but this formula's filter has 18");
    expect_refusal(hardness_of("p cnf 1000000000 1\n1 0\n", "patches=1e9"), "free memory");
}

TEST(Hardness, ReportsEachStageAndWritesTheSet) {
    const Folder folder;
    const Outcome outcome = hardness_of(PLAIN, "patches=3 out=" + folder.path);
    EXPECT_EQ(outcome.number("equal_3sat.clauses"), 4);
    EXPECT_EQ(outcome.number("splitting_by_2.elements"), 9);
    EXPECT_EQ(outcome.number("splitting_by_k.subsets"), 8 + 9);
    EXPECT_EQ(outcome.number("training_set.input_length"), 90);
    EXPECT_DOUBLE_EQ(outcome.number("threshold"), 1.0 / (8 * 243 * 10));

    const std::string x = folder.read("x.npy");
    ASSERT_EQ(x.size(), 128 + 27 * 90 * sizeof(double));
    Vector first_row(90), expected(90);
    std::memcpy(first_row.data(), x.data() + 128, 90 * sizeof(double));
    expected[0] = expected[40] = expected[80] = 1;
    EXPECT_EQ(first_row, expected);
    expect_refusal(hardness_of(PLAIN, "out=" + folder.path), "--force");
}

TEST(Hardness, AFilterThatSolvesNothingDoesNotHold) {
    const Outcome outcome = hardness_of("p cnf 1 1\n1 0\n", "", Vector(6, 0));
    EXPECT_DOUBLE_EQ(outcome.number("decoded.loss"), 3 * 0.25 / (2 * 5));
    EXPECT_TRUE(json_is_false(outcome.at("decoded.valid")));
    EXPECT_EQ(outcome.number("decoded.assignment.0"), -1);
    EXPECT_FALSE(rgd_report_holds(outcome.report.get()));
}

bool satisfies(const std::vector<rgd_clause> &clauses, unsigned truths) {
    return std::ranges::all_of(clauses, [=](const rgd_clause &clause) {
        return std::any_of(clause.literals, clause.literals + clause.count, [=](int literal) {
            return (truths >> (std::abs(literal) - 1) & 1) == (literal > 0);
        });
    });
}

TEST(Hardness, RandomFormulasSurviveTheChain) {
    std::mt19937 random(5);
    int solved = 0;
    for (int trial = 0; trial < 150; trial++) {
        const int variables = 1 + static_cast<int>(random() % 4), colours = 2 + trial % 3;
        std::vector<rgd_clause> clauses(random() % 7);
        std::string cnf =
            "p cnf " + std::to_string(variables) + " " + std::to_string(clauses.size());
        for (rgd_clause &clause : clauses) {
            cnf += "\n";
            for (const int width = 1 + static_cast<int>(random() % 3); clause.count < width;
                 clause.count++) {
                const int variable = 1 + static_cast<int>(random() % variables);
                clause.literals[clause.count] = random() % 2 ? variable : -variable;
                cnf += std::to_string(clause.literals[clause.count]) + " ";
            }
            cnf += "0";
        }
        SCOPED_TRACE(cnf);
        bool satisfiable = false;
        for (unsigned truths = 0; truths < 1U << variables; truths++)
            satisfiable |= satisfies(clauses, truths);

        const rgd_formula formula = {variables, int64_t(clauses.size()), clauses.data()};
        rgd_splitting instance;
        ASSERT_EQ(rgd_reduce(&formula, colours, &instance, nullptr), RGD_OK);
        const rgd_splitting_size size = instance.size;
        std::vector<int64_t> split(size.elements);
        EXPECT_EQ(rgd_search_split(&instance, split.data()), satisfiable);
        EXPECT_EQ(size.subsets, rgd_reduced_size(&formula, colours).subsets);
        rgd_splitting_release(&instance);

        Vector filter(colours * size.elements);
        rgd_encode_split(size, split.data(), filter.data());
        const Outcome outcome = hardness_of(cnf, "patches=" + std::to_string(colours), filter);
        ASSERT_EQ(outcome.status, RGD_OK) << outcome.message;
        EXPECT_EQ(outcome.number("decoded.loss") < 1e-30, satisfiable);
        EXPECT_EQ(json_is_true(outcome.at("decoded.valid")), satisfiable);
        EXPECT_EQ(rgd_report_holds(outcome.report.get()), satisfiable);
        unsigned truths = 0;
        for (int i = 0; i < variables; i++)
            truths |= (outcome.number("decoded.assignment." + std::to_string(i)) > 0) << i;
        solved += satisfies(clauses, truths);
    }
    EXPECT_GT(solved, 75);
    EXPECT_LT(solved, 135);
}

} // namespace
