// The one table of options. It yields the settings' fields, the C setters, the command line and
// its help, and the JSON echo, so a new option is one row here and its effect.
#pragma once

#include <relugd/relugd.h>

constexpr int RGD_ON_DESCENT = RGD_TRAIN | RGD_SWEEP;
constexpr int RGD_ON_START = RGD_ON_DESCENT | RGD_GRAD | RGD_SAMPLE;
constexpr int RGD_ON_PASS = RGD_ON_DESCENT | RGD_GRAD | RGD_BENCH;
constexpr int RGD_ON_DATA = RGD_ON_START | RGD_BENCH;
constexpr int RGD_ON_FITTING = RGD_ON_DESCENT | RGD_FIT;
constexpr int RGD_ON_OWN_DATA = RGD_ON_FITTING | RGD_GRAD;
constexpr int RGD_ON_ENGINE = RGD_ON_DATA | RGD_FIT | RGD_PREDICT;
constexpr int RGD_ON_FILES = RGD_ON_FITTING | RGD_SAMPLE | RGD_HARDNESS | RGD_REPRODUCE;

constexpr int RGD_MAX_UNITS = 1024;
constexpr int RGD_MAX_COLUMNS = 65535;
constexpr double RGD_MAX_LENGTH = 1e9;
constexpr double RGD_MAX_SAMPLES = 1e12;
constexpr double RGD_MAX_MAGNITUDE = 1e12;

// name, kind, placeholder or choices, default, least, most, group, commands, help
// clang-format off
#define RGD_OPTIONS(X)                                                                             \
    X(dim, COUNT, "M", "100", 1, RGD_MAX_LENGTH, "Problem", RGD_ON_DATA | RGD_FIT,                 \
      "length of the weight vector, unless a file or a list gives it")                             \
    X(samples, SAMPLES, "N", nullptr, 1, RGD_MAX_SAMPLES, "Problem", RGD_ON_DATA,                     \
      "sample count: 5000, 1e6, or 8d for 8 times --dim (default: 8 a parameter, at least 1000)")  \
    X(inputs, CHOICE, "gaussian|ball", "gaussian", 0, 0, "Problem", RGD_ON_DATA,                   \
      "law of the inputs")                                                                         \
    X(radius, REAL, "R", nullptr, 1e-9, 1e9, "Problem", RGD_ON_DATA,                                  \
      "radius of the ball (default: the one that gives each entry variance 1)")                    \
    X(patches, COUNT, "K", nullptr, 1, RGD_MAX_LENGTH, "Problem", RGD_ON_DATA | RGD_PREDICT |         \
      RGD_HARDNESS,                                                                                \
      "patches that the filter is averaged over (default: 1, the single neuron; 2 for hardness)")  \
    X(stride, COUNT, "S", nullptr, 1, RGD_MAX_LENGTH, "Problem", RGD_ON_DATA | RGD_PREDICT,           \
      "distance between patches (default: --dim, so that they do not overlap)")                    \
    X(units, COUNT, "K", nullptr, 1, RGD_MAX_UNITS, "Problem", RGD_ON_DATA | RGD_PREDICT,             \
      "hidden units, whose outputs are summed (default: 1)")                                       \
    X(activation, ACTIVATION, "relu|leaky:A|erf|square", "relu", 0, 1, "Problem", RGD_ON_DATA |    \
      RGD_PREDICT,                                                                                 \
      "leaky has the slope A below zero, and erf is erf(z / sqrt 2)")                              \
    X(bias, FLAG, nullptr, "false", 0, 0, "Problem", RGD_ON_DATA,                                     \
      "give the student and the teacher a bias")                                                   \
    X(teacher, VECTOR, "V", nullptr, 0, 0, "Problem", RGD_ON_DATA, "a comma list, a file,             \
      orthonormal, sphere:R, cube:H, normal:SD or uniform:A:B (default: a sphere)")                \
      X(teacher_bias, PER_UNIT, "C", "0", -RGD_MAX_MAGNITUDE, RGD_MAX_MAGNITUDE, "Problem",        \
      RGD_ON_DATA,                                                                                 \
      "the teacher's bias, or a list with one for each unit; implies --bias")                      \
    X(teacher_units, COUNT, "M", nullptr, 1, RGD_MAX_UNITS, "Problem", RGD_ON_DATA,                   \
      "the teacher's hidden units (default: --units)")                                             \
    X(teacher_activation, ACTIVATION, "NAME", nullptr, 0, 1, "Problem", RGD_ON_DATA,                  \
      "the teacher's activation (default: --activation)")                                          \
    X(noise, REAL, "SD", "0", 0, RGD_MAX_MAGNITUDE, "Problem", RGD_ON_DATA,                        \
      "standard deviation of Gaussian noise on the labels")                                        \
    X(seed, COUNT, "S", "0", 0, 0x1p63, "Problem", RGD_ON_DATA | RGD_FIT,                          \
      "names the samples, the teacher and the starts, on every device alike")                      \
    X(x, ARRAY, "FILE", nullptr, 0, 0, "Your own data", RGD_ON_OWN_DATA | RGD_PREDICT,                \
      "inputs, a row for each sample: .npy or a text table")                                       \
    X(y, ARRAY, "FILE", nullptr, 0, 0, "Your own data", RGD_ON_OWN_DATA,                              \
      "their labels")                                                                              \
    X(data, PATH, "FILE", nullptr, 0, 0, "Your own data", RGD_ON_OWN_DATA,                            \
      "one table of inputs and labels")                                                            \
    X(label, PATH, "NAME", nullptr, 0, 0, "Your own data", RGD_ON_OWN_DATA,                           \
      "the column of --data that holds the labels (default: the last)")                            \
    X(init, VECTOR, "V", nullptr, 0, 0, "Method", RGD_ON_START | RGD_PREDICT, "the starting weights,  \
      written as for --teacher (default: a tiny random vector)") X(init_bias, PER_UNIT, "B", "0",  \
      -RGD_MAX_MAGNITUDE, RGD_MAX_MAGNITUDE, "Method", RGD_ON_DESCENT | RGD_GRAD | RGD_PREDICT,    \
      "the starting bias, or a list with one for each unit; implies --bias")                       \
    X(init_overlap, REAL, "M", nullptr, -1, 1, "Method", RGD_ON_START,                                \
      "start each unit at this cosine from one of the teacher's; unless --init says otherwise, "   \
      "as long as they are")                                                                       \
    X(lr, REAL, "X", nullptr, 1e-30, 1e30, "Method", RGD_ON_FITTING,                                  \
      "step size (default: 1/L, from the size of the problem)")                                    \
    X(bias_lr, REAL, "X", nullptr, 0, 1e30, "Method", RGD_ON_DESCENT,                                 \
      "step size of the bias (default: --lr if that is given, else scaled to the inputs)")         \
    X(momentum, FLAG, nullptr, "false", 0, 0, "Method", RGD_ON_DESCENT,                               \
      "add Nesterov's momentum, restarted whenever a step climbs")                                 \
    X(weight_decay, REAL, "X", "0", 0, 1e30, "Method", RGD_ON_DESCENT,                             \
      "descend on the loss plus X |w|^2 / 2; biases do not decay")                                 \
    X(spherical, FLAG, nullptr, "false", 0, 0, "Method", RGD_ON_DESCENT,                              \
      "after each step, scale each unit's weights back to the length that they started with")      \
    X(average, FLAG, nullptr, "false", 0, 0, "Method", RGD_ON_DESCENT,                                \
      "take exactly --steps steps, and report the mean of the last half of the iterates")          \
    X(steps, COUNT, "T", nullptr, 0, 1e15, "Method", RGD_ON_FITTING | RGD_BENCH,                      \
      "the most steps to take (default: 100000, and more past 10 patches; 200 for the whole job"   \
      " that bench times, which 0 leaves out)")                                                    \
    X(tol, REAL, "X", nullptr, 0, 1, "Method", RGD_ON_FITTING,                                        \
      "stop once rms(f - y) <= X rms(y); 0 takes exactly --steps steps (default: 1e-6, or 1e-12"   \
      " in f64 except on the population of several units)")                                        \
    X(runs, COUNT, "R", "1", 1, RGD_MAX_COLUMNS, "Method", RGD_ON_FITTING | RGD_BENCH,             \
      "starts on the one data set; they share each pass; fit takes 8 unless told")                 \
    X(batch, COUNT, "B", nullptr, 1, RGD_MAX_SAMPLES, "Method", RGD_ON_DESCENT,                       \
      "samples in a step, from a set that is reshuffled each epoch (default: all of them)")        \
    X(fresh_every, COUNT, "T", nullptr, 1, 1e15, "Method", RGD_ON_DESCENT,                            \
      "take a new set of samples every T steps; 1 is online descent (default: never)")             \
    X(vary, TEXTS, "NAME=VALUES", nullptr, 0, 0, "Sweep", RGD_SWEEP,                                  \
      "an axis of the grid, such as dim=50,100 or samples=1d:4d:0.5d; may be repeated")            \
    X(trials, COUNT, "N", "20", 1, 1e9, "Sweep", RGD_SWEEP,                                        \
      "fresh problems in each cell")                                                               \
    X(formula, PATH, "FILE.cnf", nullptr, 0, 0, "Reduction", RGD_HARDNESS,                            \
      "a 3SAT formula in DIMACS form; may be given without the option's name")                     \
    X(decode, VECTOR, "FILTER", nullptr, 0, 0, "Reduction", RGD_HARDNESS,                             \
      "read this filter, a comma list or a file, back as a split and an assignment")               \
    X(experiment, PATH, "NAME", nullptr, 0, 0, "Experiments", RGD_REPRODUCE,                          \
      "one experiment, or all; may be given without the option's name")                            \
    X(list, FLAG, nullptr, "false", 0, 0, "Experiments", RGD_REPRODUCE,                               \
      "only list the experiments")                                                                 \
    X(source, CHOICE, "auto|stored|regenerated|lazy|population", "auto", 0, 0, "Engine",           \
      RGD_ON_PASS,                                                                                 \
      "what gradients are taken over; auto stores what fits and regenerates the rest")             \
    X(device, CHOICE, "auto|cuda|cpu|reference", "auto", 0, 0, "Engine", RGD_ON_ENGINE | RGD_CHECK \
      | RGD_REPRODUCE,                                                                             \
      "where to compute; auto takes a GPU if there is one")                                        \
    X(precision, CHOICE, "f32|f64|bf16", "f32", 0, 0, "Engine", RGD_ON_ENGINE,                     \
      "of the samples; bf16 has f32 products, and weights and losses are always f64; your own "    \
      "data keep theirs unless told")                                                              \
    X(threads, COUNT, "N", nullptr, 1, 1024, "Engine", RGD_ON_ENGINE | RGD_CHECK | RGD_REPRODUCE,     \
      "CPU threads; no result depends on it (default: all)")                                       \
    X(memory, BYTES, "SIZE", nullptr, 1, 1e18, "Engine", RGD_ON_PASS | RGD_FIT | RGD_CHECK,           \
      "the most that the samples may take, such as 8G (default: all that is free)")                \
    X(route, CHOICE, "fused|general", "fused", 0, 0, "Engine", RGD_ON_FITTING | RGD_GRAD,          \
      "the fewest readings of the samples, or two products (cuBLAS, on a GPU)")                     \
    X(sleep, CHOICE, "auto|on|off", "auto", 0, 0, "Engine", RGD_ON_FITTING | RGD_BENCH,            \
      "skip the rows that provably add nothing to a ReLU neuron's gradient; auto does where it "   \
      "pays")                                                                                      \
    X(isa, CHOICE, "auto|avx512|avx2|baseline", "auto", 0, 0, "Engine", RGD_ON_ENGINE,             \
      "the CPU's instruction set")                                                                 \
    X(out, PATH, "DIR", nullptr, 0, 0, "Output", RGD_ON_FILES,                                        \
      "write the results to this folder")                                                          \
    X(plot, PATH, "FILE.svg", nullptr, 0, 0, "Output", RGD_ON_FITTING,                                \
      "write the plot to this file")                                                               \
    X(force, FLAG, nullptr, "false", 0, 0, "Output", RGD_ON_FILES,                                    \
      "replace earlier results")                                                                   \
    X(resume, FLAG, nullptr, "false", 0, 0, "Output", RGD_ON_FITTING,                                 \
      "carry on with the work that is in --out")                                                   \
    X(checkpoint_every, REAL, "SECONDS", "60", 0, 1e9, "Output", RGD_TRAIN | RGD_FIT,              \
      "how often a run with --out saves its state")
// clang-format on
