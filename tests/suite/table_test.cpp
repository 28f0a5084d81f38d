#include "support.h"

extern "C" {
#include "io/text_cell.h"
#include "io/user_data.h"
}

#include <algorithm>
#include <numeric>
#include <random>
#include <regex>

using namespace std::string_literals;

namespace {

using Names = std::vector<std::string>;
using Random = std::mt19937_64;

const std::string FILES = RGD_TEST_DATA "/files/";

Vector values_of(const rgd_array &array) {
    Vector values(array.rows * array.columns);
    if (!values.empty())
        rgd_array_rows(&array, 0, array.rows, values.data());
    return values;
}

// What rgd_user_data_load makes of some files. An empty path is not given.
struct Loaded {
    Loaded(std::string x_path, std::string y_path, const std::string &table,
           const char *label_option = nullptr, bool cancel = false)
        : cancels(cancel) {
        const rgd_observer observer = {
            [](void *to, const char *line) { static_cast<Loaded *>(to)->notes += line + "\n"s; },
            [](void *to, const rgd_progress *) { return !static_cast<Loaded *>(to)->cancels; },
            this, [](void *to, const char *line) { static_cast<Loaded *>(to)->warnings += line; }};
        const rgd_origin from_x = {x_path.empty() ? nullptr : x_path.data()};
        const rgd_origin from_y = {y_path.empty() ? nullptr : y_path.data()};
        rgd_user_data data;
        rgd_error error = {RGD_OK, "accepted"};
        status =
            rgd_user_data_load(&data, &from_x, &from_y, table.empty() ? nullptr : table.c_str(),
                               label_option, &observer, &error);
        message = error.message;
        if (status == RGD_OK) {
            x = values_of(data.x.array), y = values_of(data.y.array), label = data.label;
            layout = data.x.array, mapped = data.x.mapped_bytes > 0;
            if (layout.names)
                names.assign(layout.names, layout.names + layout.columns);
        }
        rgd_user_data_release(&data);
    }

    rgd_status status;
    std::string message, notes, warnings, label;
    Vector x, y;
    Names names;
    rgd_array layout = {};
    bool mapped = false, cancels;
};

Loaded as_table(const std::string &content, const char *label = nullptr) {
    return {"", "", Folder().write("table", content), label};
}

Loaded as_x(const std::string &content) {
    return {Folder().write("x", content), "", ""};
}

std::string printed(const char *format, double value) {
    char text[400];
    snprintf(text, sizeof text, format, value);
    return text;
}

// ---- The files that NumPy, pandas and R wrote ----

// What a message must say, for each cause in expected.json.
Names phrases_for(const std::string &cause) {
    static const std::pair<const char *, const char *> RULES[] = {
        {"line \\d+(, field \\d+| has \\d+ fields)", "$&"},
        {"^missing value", "missing value"},
        {"^non-finite", "not finite"},
        {"'1.5kg'", "$& is not a number"},
        {"^truncated", "cut short"},
        {"^dtype: (object|complex)", "$1"},
        {"3 dimensions|2 columns", "$&"},
        {"X has (\\d+) rows", "has $1 rows"},
        {"y has (\\d+)", "has $1"},
        {"transposed", "transpose"},
        {"^empty: .*rows", "no numbers"},
        {"0 bytes", "file is empty"}};
    Names phrases;
    std::smatch match;
    for (const auto &[pattern, phrase] : RULES)
        if (std::regex_search(cause, match, std::regex(pattern)))
            phrases.push_back(match.format(phrase));
    return phrases;
}

TEST(Tables, EveryFileBehavesAsExpected) {
    const std::shared_ptr<json_t> expected(
        json_load_file((FILES + "expected.json").c_str(), 0, nullptr), json_decref);
    const Loaded plain(FILES + "X_f8.npy", FILES + "y_f8.npy", "");
    for (const auto &[sum, values] : {std::pair{"sum_X", plain.x}, {"sum_y", plain.y}})
        ASSERT_EQ(std::accumulate(values.begin(), values.end(), 0.0),
                  json_number_value(json_object_get(expected.get(), sum)));
    json_t *files = json_object_get(expected.get(), "files"), *entry;
    ASSERT_GT(json_object_size(files), 50);
    const char *name;
    json_object_foreach(files, name, entry) {
        SCOPED_TRACE(name);
        const auto field = [&](const char *key) {
            return json_string_value(json_object_get(entry, key));
        };
        const std::string role = field("role"), cause = field("expect"), path = FILES + name;
        const Loaded loaded = role == "table" ? Loaded("", "", path, field("label"))
                              : role == "X"   ? Loaded(path, FILES + field("pair_with"), "")
                                              : Loaded(FILES + field("pair_with"), path, "");
        if (cause == "same") {
            EXPECT_TRUE(loaded.x == plain.x && loaded.y == plain.y) << loaded.message;
            EXPECT_TRUE(mentions(loaded.notes, "60 rows of 5 features"));
        } else if (mentions(cause, "(0-based)")) { // training looks at an array's values
            EXPECT_FALSE(std::isfinite(role == "X" ? loaded.x.at(17 * 5 + 2) : loaded.y.at(59)));
        } else {
            EXPECT_EQ(loaded.status, RGD_BAD_INPUT);
            EXPECT_TRUE(mentions(loaded.message, name));
            EXPECT_FALSE(phrases_for(cause).empty());
            for (const std::string &phrase : phrases_for(cause))
                EXPECT_TRUE(mentions(loaded.message, phrase));
        }
    }
}

// ---- Text ----

TEST(Tables, WhatSurroundsTheNumbersIsDroppedAloud) {
    const std::pair<const char *, const char *> cases[] = {
        {"a,b,y\r\r\n1,2.5,3\r\r\n4,5,6\r\r\n", ""},
        {"a, b, y\n1, 2.5, 3,\n\n4, 5, 6,\n", ""},
        {"  a   b\ty\n  1\t2.5 3\n  4\t5   6", ""},
        {"a b y\n1 2,5 3\n4 5 6\n", ""},
        {"a,b,y\nTRUE,\"2,5\",\" 3 \"\n4,5,6\n", ""},
        {"# a b y\n1 2.5 3\n# it's \"the end\n4 5 6\n", "1 comment, on line 3"},
        {"Run 3, March,,\n,,\na,b,y\n1,2.5,3\n4,5,6\n,,\n", "2 empty rows, the first on line 2"},
        {"sep=;\nYear;2024\na;b;y\n1;2,5;3\n4;5;6\n", "2 title rows, the first on line 1: 'sep=;'"},
        {"Results of mine\n\na b y\n1 2.5 3\n4 5 6\n", "title row"},
        {"\"a\" \"b\" \"y\"\n\"7\" 1 2.5 3\n\"2\" 4 5 6\n", "an index"},
        {"a\tb\ty\nMazda RX4\t1\t2.5\t3\nFiat 128\t4\t5\t6\n", "an index"},
        {" a b y\n0 1 2.5 3\n1 4 5 6\n", "an index"},
        {"a b y\n1 1 2.5 3\n2 4 5 6\n", "an index"},
        {"\ta\tb\ty\n2024-01-01 10\t1\t2.5\t3\n2024-01-01 11\t4\t5\t6\n", "an index"},
        {",Unnamed: 0,a,b,y\n0,0,1,2.5,3\n1,1,4,5,6\n", "the first 2 columns"}};
    for (const auto &[content, warning] : cases) {
        SCOPED_TRACE(content);
        const Loaded loaded = as_table(content);
        EXPECT_EQ(loaded.x, (Vector{1, 2.5, 4, 5})) << loaded.message;
        EXPECT_EQ(loaded.y, (Vector{3, 6}));
        EXPECT_EQ(loaded.names, (Names{"a", "b"}));
        EXPECT_TRUE(mentions(loaded.notes, "2 rows of 2 features; the label is column 3, 'y'"));
        if (*warning)
            EXPECT_TRUE(mentions(loaded.warnings, warning));
        else
            EXPECT_EQ(loaded.warnings, "");
    }
}

TEST(Tables, TheTypesetMinusIsAMinus) {
    EXPECT_EQ(as_x("\u22121.5\n2\n").x, (Vector{-1.5, 2}));
    const Loaded loaded = as_table("a\u2212b;y\n\u22122,5E\u22121;1\n3;\u22124\n");
    EXPECT_EQ(loaded.x, (Vector{-0.25, 3})) << loaded.message;
    EXPECT_EQ(loaded.y, (Vector{1, -4}));
    EXPECT_EQ(loaded.names, (Names{"a\u2212b"}));
}

TEST(Tables, CloseCallsAreReadWithAWarning) {
    const std::tuple<const char *, Vector, const char *> cases[] = {
        {"0,1,2\n0.5,1.0,2.0\n", {0.5, 1, 2}, "read as the header"},
        {"0,1,y\n0.5,1.0,2\n", {0.5, 1, 2}, "read as the header"},
        {"0\n0.5\n", {0, 0.5}, "read as a sample"},
        {",0\n0,1.5\n1,2.5\n", {1.5, 2.5}, "an index"},
        {"y\n1,5\n2\n", {1.5, 2}, "decimal comma"},
        {",1,2\n,3,4\n", {1, 2, 3, 4}, "which is empty"},
        {"1,2,\n3,4,\n", {1, 2, 3, 4}, "the last column"},
        {"a,b,\n1,2,0\n", {1, 2, 0}, "column 3 has no name"},
        {"My table\n1,2.5\n3,4\n", {1, 2.5, 3, 4}, "title row"},
        {"id,a\n1,0\n2,0\n3,0\n4,0\n5,0\n", {1, 0, 2, 0, 3, 0, 4, 0, 5, 0}, "counts the rows"}};
    for (const auto &[content, values, warning] : cases) {
        const Loaded loaded = as_x(content);
        EXPECT_EQ(loaded.x, values) << content << loaded.message;
        EXPECT_TRUE(mentions(loaded.warnings, warning)) << content;
    }
}

TEST(Tables, ACommaBetweenIntegersIsJudgedByWhatElseIsKnown) {
    EXPECT_EQ(as_x("a,b\n1,5\n2,25\n").x, (Vector{1, 5, 2, 25}));
    EXPECT_EQ(as_x("1,5\n2,-25\n").x, (Vector{1, 5, 2, -25}));
    EXPECT_EQ(as_x("1,5\n3\n2,05\n").x, (Vector{1.5, 3, 2.05}));
    EXPECT_EQ(as_x("\"1,5\"\n3\n").x, (Vector{1.5, 3}));
    EXPECT_EQ(as_table("1,5\n2,25\n").y, (Vector{5, 25}));
    EXPECT_TRUE(mentions(as_table("1,5\n2,05\n").message, "one column"));
    EXPECT_TRUE(mentions(as_x("1,5\n2,25\n").message, "line 1: '1,5' may have a decimal comma"));
}

TEST(Tables, DamageAndDoubtAreRefusedByLine) {
    const std::pair<std::string, const char *> cases[] = {
        {"abc,2,3\n4,5,6\n7,8,9\n", "line 1, field 1: 'abc' is not a number"},
        {"NA,NA\n4,5\n", "line 1, field 1: 'NA' is a missing"},
        {",2,3\n4,5,6\n", "line 1, field 1: '' is empty"},
        {"1.5kg\n2\n", "line 1, field 1"},
        {"\u20131.5\n2\n", "line 1, field 1"},
        {"\u2212inf,\u2212inf\n2,1\n3,4\n", "line 1, field 1"},
        {"2\n\u2212\u22121.5\n", "line 2, field 1"},
        {"1,2\n4,5,6\n7,8,9\n", "line 1 has 2 fields"},
        {"1;2;3\n4,5,6\n7,8,9\n", "line 1 has 1 field"},
        {"Title\nabc,1.5\n", "line 2, field 1"},
        {"a,b\nfoo,bar\n1,2.5\n", "line 2, field 1"},
        {"a,b,c\n1,2,\n3,4,\n", "line 2, field 3"},
        {"a,b\n7,2,3\n4,5,6\n", "line 2 has 3 fields, but the header on line 1"},
        {"a,b\n1,5,2,5\n", "line 2 has 4 fields"},
        {"a,b,kind\n1,2,cat\n3,4,dog\n", "line 2, field 3: 'cat'"},
        {"1\t2\t3\n4\t\t6\n", "line 2, field 2"},
        {"y\n1\n\n3\n", "line 3 is empty"},
        {"y\n\n1\n3\n", "line 2 is empty"},
        {"y\n1\n\"\"\n", "line 3, field 1"},
        {"1\n#N/A\n3\n", "line 2, field 1"},
        {"1 2\n3 1e999\n", "'1e999' is not finite"},
        {"1 2\n0x10 4\n", "'0x10' is not a number"},
        {"1,2.5\n\"3,4\n5,6\n", "line 2 opens a quote"},
        {"\"a\nb\",c\n1,x\n", "line 3, field 2"},
        {"1;2,5\n3;4.5\n", "line 2, field 2: '4.5' and '2,5' on line 1"},
        {"1\t2,500\n3\t12,000\n", "line 1: the ',' in '2,500' may be"},
        {"1;2.500\n3;4\n", "line 1: the '.' in '2.500' may be"},
        {"1;1.234,5\n", "separators of thousands"},
        {"0,1,2\n3,4,5\n", "line 1 counts 0, 1"},
        {"1\0,\0"s, "UTF-16"}};
    for (const auto &[content, cause] : cases)
        EXPECT_TRUE(mentions(as_x(content).message, cause)) << content;
}

TEST(Tables, RowsOfTotalsAreRefused) {
    const std::string six = "-1 0.33\n1 0.33\n-2 0.33\n2 0.33\n0 0.33\n0 0.33\n";
    const std::pair<std::string, const char *> cases[] = {
        {",a,y\n0,1,2\n2,3,4\nmean,2,3\n", "line 4, field 1: a row called 'mean'"},
        {",,a,y\nA,Total 2024,1,2\nA,b,1,2\n", "line 2, field 2: a row called"},
        {six + "\n0 1.99\n", "line 8 is the sum"},
        {six + "0 1.99\n0 0.33\n", "line 7 is the sum"}};
    for (const auto &[content, cause] : cases)
        EXPECT_TRUE(mentions(as_table(content).message, cause)) << content;

    std::string doubling = "a,y\n";
    for (int power = 0; power < 12; power++)
        doubling += std::to_string(1 << power) + "," + std::to_string(3 << power) + "\n";
    for (const std::string &samples : {doubling, six + "0 1\n", "a,b,y\n1,0,1\n0,1,1\n1,1,2\n"s,
                                       ",a,y\n21,1,2\n22,3,4\nX,5,9\nTotal Recall,3,5\n"s,
                                       "a,y\n1,1\n-1,-1\n1,1\n-1,-1\n1,1\n-1,-1\n0,0\n"s})
        EXPECT_EQ(as_table(samples).status, RGD_OK) << samples;
}

TEST(Tables, TheLabelGoesByNameAndThenByNumber) {
    const std::string table = ",0,1,2\n0,4.0,5.0,6.0\n";
    EXPECT_EQ(as_table(table, "1").y, Vector{5});
    EXPECT_EQ(as_table(table, "1").names, (Names{"0", "2"}));
    EXPECT_EQ(as_table(table, "3").y, Vector{6});
    EXPECT_TRUE(mentions(as_table(table, "4").message, "from 1 to 3, or one of '0', '1', '2'"));
    EXPECT_TRUE(mentions(as_table("1 2\n", "y").message, "no names"));
}

TEST(Tables, NamesAreDistinctLinesOfUtf8) {
    EXPECT_EQ(
        as_x("Gr\xF6\xDF,\"a\nb\",\xCE\xB1,x,,x\n1,2,3,4,5,6\n").names,
        (Names{"Gr\\xF6\\xDF", "a b", "\xCE\xB1", "x (column 4)", "(column 5)", "x (column 6)"}));
    std::string alphas = "x";
    for (int i = 0; i < 60; i++)
        alphas += "\xCE\xB1";
    EXPECT_EQ(as_table("a," + alphas + "\n1,2\n").label, alphas.substr(0, 75) + "...");
}

TEST(Tables, LabelsMayBeOneRow) {
    const Folder folder;
    const Loaded loaded(folder.write("x", "1\n2\n3\n"), folder.write("y", "4,5,6\n"), "");
    EXPECT_EQ(loaded.y, (Vector{4, 5, 6})) << loaded.message;
}

TEST(Tables, ALongPipeStreamsAndCanBeCancelled) {
    std::string text;
    for (int row = 0; row < 100000; row++) // its lines end at every offset within a buffer
        text += "0.5," + std::to_string(row) + "\r\n";
    const Folder folder;
    const std::string path = folder.write("long", text + "0.5,?");
    FILE *pipe = popen(("cat " + path).c_str(), "r");
    EXPECT_TRUE(mentions(Loaded("", "", "/dev/fd/" + std::to_string(fileno(pipe))).message,
                         "line 100001, field 2"));
    pclose(pipe);
    EXPECT_EQ(Loaded("", "", path, nullptr, true).status, RGD_INTERRUPTED);
}

TEST(Tables, DecimalsAreRoundedAsStrtodDoes) {
    Random random(1);
    for (int trial = 0; trial < 100000; trial++) {
        const int scale = trial % 50 ? int(random() % 120) - 110 : int(random() % 2100) - 1130;
        const double value = std::ldexp(double(random() >> 11), scale);
        // Near the middle of two doubles, where rounding twice goes wrong.
        const long double middle = (value + (long double)std::nextafter(value, INFINITY)) / 2;
        char text[64];
        snprintf(text, sizeof text, trial % 4 ? "%.*Le" : "%.*Lg",
                 trial % 2 ? 18 : int(random() % 25), random() % 2 ? middle : -middle);
        rgd_decimal decimal;
        ASSERT_TRUE(rgd_parse_decimal(text, &decimal)) << text;
        ASSERT_EQ(decimal.value, std::strtod(text, nullptr)) << text;
    }
}

TEST(Tables, RandomTablesReadBack) {
    for (int seed = 0; seed < 400; seed++) {
        Random random(seed);
        const auto pick = [&](const Names &choices) { return choices[random() % choices.size()]; };
        const auto chance = [&] { return random() % 3 == 0; };
        const std::string separator = pick({",", ", ", ";", "\t", " ", "   "});
        const std::string end = (chance() ? separator : "") + pick({"\n", "\r\n", "\r"});
        const std::string quote = pick({"", "", "\""});
        const std::string format = pick({"%.18e", "%.17g", "%.4f", "%+.2E"});
        const bool commas = (separator[0] != ',' || !quote.empty()) && chance();
        const bool header = !chance(), index = header && separator[0] != ' ' && chance();
        const size_t rows = 1 + random() % (chance() ? 300 : 6), columns = 2 + random() % 6;
        const size_t label = random() % columns,
                     damaged =
                         chance() && !(commas && separator[0] == ' ') ? random() % rows : rows;

        std::string text = chance() ? "\xEF\xBB\xBF" : "";
        const bool title = chance();
        text += title ? "Measurements" + end + end : "";
        for (size_t column = 0; header && column < columns; column++)
            text += (column || index ? separator : "") + quote + "c" + std::to_string(column) +
                    quote + (column + 1 == columns ? end : "");
        Vector x, y;
        for (size_t row = 0; row < rows; row++) {
            text += index ? std::to_string(row) + separator : "";
            const size_t hole = row == damaged ? random() % columns : columns;
            for (size_t column = 0; column < columns; column++) {
                std::string cell =
                    printed(format.c_str(), std::normal_distribution(0., 50.)(random));
                (column == label ? y : x).push_back(std::stod(cell));
                std::ranges::replace(cell, '.', commas ? ',' : '.');
                text += quote + (column == hole ? pick({"NA", "nan", "abc", "1.5x"}) : cell) +
                        quote + (column + 1 == columns ? end : separator);
            }
        }
        SCOPED_TRACE(text.substr(0, 400));
        const Loaded loaded = as_table(text, std::to_string(label + 1).c_str());
        if (damaged < rows) {
            const std::string line = "line " + std::to_string(1 + 2 * title + header + damaged);
            EXPECT_TRUE(mentions(loaded.message, line + ",") ||
                        mentions(loaded.message, line + " "))
                << loaded.message;
            continue;
        }
        EXPECT_TRUE(loaded.x == x && loaded.y == y) << loaded.message;
        EXPECT_EQ(loaded.label, header ? "c" + std::to_string(label) : "");
        EXPECT_EQ(loaded.layout.row_stride, 8 * (columns - 1));
    }
}

// ---- Arrays ----

struct Number {
    double value;
    std::string bytes;
};

Number random_number(rgd_number_kind kind, int size, bool big_endian, Random &random) {
    const int spare = 64 - 8 * size;
    uint64_t bits = random() >> spare;
    double value = double(bits);
    if (kind == RGD_SIGNED) {
        value = double(int64_t(bits << spare) >> spare);
    } else if (kind != RGD_UNSIGNED) {
        const int places = kind == RGD_BFLOAT ? 7 : size == 2 ? 10 : size == 4 ? 23 : 52;
        const int top = (1 << (8 * size - 1 - places)) - 1, exponent = int(bits >> places) & top;
        const uint64_t one = uint64_t(1) << places;
        bits &= exponent == top ? ~(one - 1) : ~uint64_t(0); // an infinity, as NaNs never compare
        value = exponent == top ? INFINITY
                                : std::ldexp(double(bits % one + (exponent ? one : 0)),
                                             std::max(exponent, 1) - top / 2 - places);
        value *= bits >> (8 * size - 1) ? -1 : 1;
    }
    std::string bytes(reinterpret_cast<const char *>(&bits), size);
    if (big_endian)
        std::ranges::reverse(bytes);
    return {value, bytes};
}

struct Type {
    rgd_number_kind kind;
    int size;
};
const Type TYPES[] = {{RGD_FLOAT, 2},    {RGD_FLOAT, 4},    {RGD_FLOAT, 8},    {RGD_SIGNED, 1},
                      {RGD_SIGNED, 2},   {RGD_SIGNED, 4},   {RGD_SIGNED, 8},   {RGD_UNSIGNED, 1},
                      {RGD_UNSIGNED, 2}, {RGD_UNSIGNED, 4}, {RGD_UNSIGNED, 8}, {RGD_BFLOAT, 2}};

TEST(Arrays, EveryTypeAndLayoutIsWidened) {
    Random random(2);
    for (int trial = 0; trial < 240; trial++) {
        const auto [kind, size] = TYPES[trial % std::size(TYPES)];
        const int64_t rows = 1 + int64_t(random() % 600), columns = 1 + int64_t(random() % 20);
        const int64_t step = size + (random() % 2 ? 0 : 3);
        const bool by_columns = random() % 2, backward = random() % 2, big_endian = random() % 2;
        std::string memory(1 + rows * columns * step, '\0');
        const int64_t row_stride = (by_columns ? step : columns * step) * (backward ? -1 : 1);
        const int64_t column_stride = by_columns ? rows * step : step;
        char *first = memory.data() + 1 - (backward ? (rows - 1) * row_stride : 0);
        const rgd_array array = {first,   kind,       size,          rows,
                                 columns, row_stride, column_stride, big_endian};
        const int64_t skipped = int64_t(random() % rows);
        Vector expected;
        for (int64_t i = skipped * columns; i < rows * columns; i++) {
            const Number number = random_number(kind, size, big_endian, random);
            number.bytes.copy(first + i / columns * row_stride + i % columns * column_stride, size);
            expected.push_back(number.value);
        }
        ASSERT_EQ(rgd_check_array(&array, nullptr), RGD_OK);
        Vector widened(expected.size());
        rgd_array_rows(&array, skipped, rows - skipped, widened.data());
        ASSERT_EQ(widened, expected) << trial;
    }
}

TEST(Arrays, ImpossibleOnesAreRefused) {
    const double value = 0;
    for (const rgd_array &array : {rgd_array{&value, RGD_BFLOAT, 4, 1, 1},
                                   {&value, RGD_FLOAT, 8, 0, 1},
                                   {&value, RGD_FLOAT, 8, INT64_MAX, 2},
                                   {&value, RGD_FLOAT, 8, 9, 1, INT64_MIN},
                                   {nullptr, RGD_FLOAT, 8, 1, 1}})
        EXPECT_EQ(rgd_check_array(&array, nullptr), RGD_BAD_INPUT);
}

TEST(Arrays, RandomNpyTablesReadBack) {
    Random random(3);
    for (int trial = 0; trial < 110; trial++) {
        const auto [kind, size] = TYPES[trial % (std::size(TYPES) - 1)]; // NumPy has no bfloat16
        const size_t rows = 1 + random() % (trial % 10 ? 9 : 9000), columns = 2 + random() % 4;
        const size_t label = random() % columns;
        const bool fortran = random() % 2, big_endian = random() % 2;
        std::string values(rows * columns * size, '\0');
        Vector x, y;
        for (size_t i = 0; i < rows * columns; i++) {
            const Number number = random_number(kind, size, big_endian, random);
            values.replace((fortran ? i % columns * rows + i / columns : i) * size, size,
                           number.bytes);
            (i % columns == label ? y : x).push_back(number.value);
        }
        std::ostringstream header;
        header << "{'descr': '" << (big_endian ? '>' : '<') << "f?iu"[kind] << size
               << "', 'fortran_order': " << (fortran ? "True" : "False") << ", 'shape': (" << rows
               << ", " << columns << "), }\n";
        const Loaded loaded =
            as_table("\x93NUMPY\1\0"s + char(header.str().size()) + '\0' + header.str() + values,
                     std::to_string(label + 1).c_str());
        ASSERT_TRUE(loaded.x == x && loaded.y == y) << header.str() << loaded.message;
        EXPECT_EQ(loaded.mapped, label == 0 || label == columns - 1);
        EXPECT_EQ(loaded.layout.value_bytes, size);
    }
}

} // namespace
