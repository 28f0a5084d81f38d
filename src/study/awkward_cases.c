#include "study/crosscheck.h"

static rgd_case neuron(int64_t dim, int64_t rows, int64_t columns) {
    return (rgd_case){{dim, 1, dim, true, 1}, rows, columns, false};
}

// Every tail of a row, and of a block of rows.
constexpr int TAILS = 70;

static rgd_case row_tail(int i, int64_t) {
    return neuron(i + 1, i % 7 == 0 ? 1 : 37, 1);
}

static rgd_case block_tail(int i, int64_t) {
    return neuron(i % 2 ? 5 : 36, i + 1, 1);
}

// Size classes change at powers of two. Rows a multiple of 4 long are loaded in another way.
static const int NEAR_POWER[] = {-1, 0, 1, 4};
constexpr int POWERS = 9;
constexpr int NEIGHBOURS = RGD_LENGTH(NEAR_POWER);

static rgd_case class_edge(int i, int64_t largest) {
    const int64_t dim = (128 << i / NEIGHBOURS) + NEAR_POWER[i % NEIGHBOURS];
    return neuron(dim, rgd_clamp(largest / dim, 3, 19), 1);
}

static rgd_case shared_class_edge(int i, int64_t largest) {
    const int64_t dim = (32 << i / NEIGHBOURS) + NEAR_POWER[i % NEIGHBOURS];
    return neuron(dim, rgd_clamp(largest / dim, 3, 19), 2 + i % 5);
}

// Enough rows that every block of threads goes round its loop again.
static const int TALL[][2] = {{1, 1},    {3, 1},    {8, 1},    {100, 1},   {203, 1},   {512, 1},
                              {1000, 1}, {4096, 1}, {4099, 1}, {16384, 1}, {20000, 1}, {6, 4},
                              {300, 3},  {2048, 4}, {77, 11},  {130, 37},  {63, 3},    {1100, 2},
                              {1100, 7}, {8200, 3}, {4101, 2}, {41001, 1}, {17, 3}};

static rgd_case tall(int i, int64_t largest) {
    return neuron(TALL[i][0], largest / (TALL[i][0] + 1) / TALL[i][1] + 3, TALL[i][1]);
}

// Whole groups for the kernel of many columns, and rows left over.
static rgd_case many_columns(int i, int64_t) {
    return neuron(i % 2 ? 129 : 1100, 100 + i, 9 + i);
}

// dim, patches, stride, columns
static const int FILTERS[][4] = {
    {1, 2, 1, 1},     {2, 50, 1, 1},    {8, 100, 1, 1},    {16, 33, 1, 3},    {37, 70, 1, 1},
    {8, 21, 2, 1},    {16, 50, 4, 1},   {5, 7, 3, 2},      {16, 9, 16, 1},    {3, 11, 5, 1},
    {100, 20, 30, 1}, {256, 4, 256, 5}, {700, 3, 350, 1},  {4, 3000, 2, 1},   {9, 2500, 9, 1},
    {37, 6, 41, 2},   {70, 5, 50, 1},   {600, 1800, 1, 1}, {1, 33, 1, 1},     {3, 32, 1, 1},
    {4, 127, 1, 1},   {2, 512, 1, 1},   {130, 70, 129, 2}, {64, 1100, 30, 1}, {2048, 2, 7, 1},
    {4096, 3, 5, 2},  {4097, 2, 1, 1}};

static rgd_case convnet(int i, int64_t largest) {
    const int *filter = FILTERS[i / 2];
    const rgd_model model = {filter[0], filter[1], filter[2], true, 1};
    const int64_t many = largest / (model.dim * model.patches * filter[3]) + 3;
    return (rgd_case){model, i % 2 ? many : 1 + i % 3, filter[3], false};
}

// dim, patches, stride, units, runs: each kernel, and the edges of the bands of columns.
static const int NETWORKS[][5] = {
    {5, 1, 5, 1, 1},     {100, 1, 100, 1, 1},   {2052, 1, 2052, 1, 1}, {7, 1, 7, 2, 2},
    {60, 1, 60, 3, 1},   {1100, 1, 1100, 4, 1}, {33, 1, 33, 2, 1},     {40, 1, 40, 5, 8},
    {20, 1, 20, 35, 1},  {6, 9, 2, 1, 2},       {6, 9, 2, 3, 2},       {40, 3, 40, 2, 2},
    {600, 1, 600, 3, 4}, {200, 1, 200, 9, 1},   {150, 4, 160, 3, 2},   {4104, 1, 4104, 2, 1},
    {3, 1, 3, 43, 3},    {9, 1, 9, 129, 1},     {131, 1, 131, 35, 2}};
static const rgd_activation ACTIVATIONS[] = {{RGD_RELU}, {RGD_LEAKY, 0.2}, {RGD_ERF}, {RGD_SQUARE}};
constexpr int KINDS = RGD_LENGTH(ACTIVATIONS);

static rgd_case network(int i, int64_t largest) {
    const int *size = NETWORKS[i / KINDS];
    const rgd_model model = {size[0], size[1], size[2], true, size[3], ACTIVATIONS[i % KINDS]};
    return (rgd_case){
        model, rgd_clamp(largest / (model.dim * model.patches * model.units * size[4]), 19, 601),
        size[4], false};
}

// dim, patches, stride, columns. Sets that outgrow the caches have kernels of their own.
static const int UNCACHED[][4] = {{261, 1, 261, 1}, {1100, 1, 1100, 1}, {517, 1, 517, 2},
                                  {517, 1, 517, 3}, {5, 9, 4, 1},       {40, 3, 41, 1},
                                  {140, 3, 141, 1}, {2, 30, 1, 1}};

static rgd_case uncached(int i, int64_t largest) {
    const rgd_model model = {UNCACHED[i][0], UNCACHED[i][1], UNCACHED[i][2], true, 1};
    return (rgd_case){model, 2 * largest / rgd_input_length(&model) + 3, UNCACHED[i][3],
                      .sleeps = true};
}

bool rgd_awkward_case(int index, int64_t largest, rgd_case *shape) {
    static const struct {
        rgd_case (*at)(int i, int64_t largest);
        int count;
    } FAMILIES[] = {
        {row_tail, TAILS},
        {block_tail, TAILS},
        {class_edge, POWERS * NEIGHBOURS},
        {shared_class_edge, POWERS * NEIGHBOURS},
        {tall, RGD_LENGTH(TALL)},
        {convnet, 2 * RGD_LENGTH(FILTERS)},
        {network, KINDS * RGD_LENGTH(NETWORKS)},
        {many_columns, 4},
        {uncached, RGD_LENGTH(UNCACHED)},
    };
    for (int family = 0, i = index; family < RGD_LENGTH(FAMILIES); i -= FAMILIES[family++].count)
        if (i < FAMILIES[family].count) {
            *shape = FAMILIES[family].at(i, largest);
            shape->ball = index % 3 == 1;
            shape->sleeps |= index % 5 < 2;
            return true;
        }
    return false;
}
