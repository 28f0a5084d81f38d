#include "study/papers/lab.h"

// clang-format off
// Vardi, Yehudai and Shamir
#define NEURON_EXPERIMENTS(X) X(dead_starts) X(negative_bias) X(critical_points) \
    X(gradient_bound) X(linear_rate) X(random_starts) X(symmetric)

// Brutzkus and Globerson
#define CONVNET_EXPERIMENTS(X) X(convnet_kernel) X(convnet_saddle) X(convnet_steps) \
    X(convnet_convergence) X(convnet_trap) X(convnet_minimum) X(convnet_restarts)

// The same paper's hardness result
#define HARDNESS_EXPERIMENTS(X) X(reduction) X(tractability_gap)
// clang-format on

#define EXPERIMENTS(X) NEURON_EXPERIMENTS(X) CONVNET_EXPERIMENTS(X) HARDNESS_EXPERIMENTS(X)
#define DECLARE(name) extern const rgd_experiment rgd_##name##_experiment;
#define ADDRESS(name) &rgd_##name##_experiment,

EXPERIMENTS(DECLARE)

const rgd_experiment *rgd_experiment_at(int index) {
    static const rgd_experiment *const CATALOGUE[] = {EXPERIMENTS(ADDRESS) nullptr};
    return index < RGD_LENGTH(CATALOGUE) ? CATALOGUE[index] : nullptr;
}
