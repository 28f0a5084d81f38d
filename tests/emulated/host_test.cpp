// What only the emulator can show about the CUDA back end.
#include "support.h"

#include "emulator/control.h"
#include "kernels.h"

namespace {

TEST(Emulated, TheOrderOfThreadsChangesNoBit) {
    for (const char *problem : EVERY_KERNEL) {
        const std::string options = std::string(problem) + " device=cuda tol=0 steps=2";
        const Outcome forward(rgd_train, options);
        for (const auto order : {emulator::Order::backward, emulator::Order::shuffled}) {
            emulator::set_thread_order(order);
            const Outcome other(rgd_train, options);
            emulator::set_thread_order(emulator::Order::forward);
            EXPECT_EQ(other.array("weights"), forward.array("weights")) << problem;
            EXPECT_EQ(other.run().loss, forward.run().loss) << problem;
        }
    }
}

// A set of that size is beyond the emulator, so only the plan is checked.
TEST(Emulated, ManyConvNetRunsKeepTheirSumsShort) {
    const rgd_queue queue = {nullptr, 132, RGD_F32};
    rgd_pass pass = {{100, 100, 100, false, 1}, 1000000}; // a block takes one row at a time
    pass.columns = 100;
    EXPECT_LT(pass.rows / rgd_convnet_blocks(&queue, &pass), 4096);
    pass.rows = 1000000000;
    EXPECT_LE(rgd_convnet_blocks(&queue, &pass), 132 * RGD_MOST_BLOCKS_PER_MULTIPROCESSOR);
}

TEST(Emulated, TheHostDoesNotWaitAtEveryStep) {
    const size_t before = emulator::synchronisation_count();
    EXPECT_EQ(Outcome(rgd_train, "dim=30 samples=5000 tol=0 steps=96 device=cuda").run().steps, 96);
    EXPECT_LT(emulator::synchronisation_count() - before, 12U);
}

// With the device left to `auto`, so that a quiet move to the CPU would show.
TEST(Emulated, EveryFailedCallIsAnErrorAndLeaksNothing) {
    const std::pair<rgd_command_function *, const char *> jobs[] = {
        {rgd_train, "dim=5 samples=20 tol=0 steps=2 runs=2"},
        {rgd_train, "dim=5 samples=20 tol=0 steps=1 route=general"},
        {rgd_train, "dim=5 samples=20 tol=0 steps=1 source=lazy"},
        {rgd_train, "dim=5 samples=20 tol=0 steps=1 batch=4"},
        {rgd_train, "dim=5 samples=20 tol=0 steps=1 source=regenerated precision=bf16"},
        {rgd_grad, "dim=5 samples=20"}};
    for (const auto &[command, options] : jobs) {
        const size_t before = emulator::call_count();
        const Outcome sound(command, options);
        const size_t calls = emulator::call_count() - before;
        size_t unnoticed = 0;
        for (size_t call = 1; call <= calls; call++) {
            emulator::fail_call(call);
            const Outcome failed(command, options);
            emulator::fail_call(0);
            EXPECT_EQ(emulator::live_allocations(), 0U) << "call " << call;
            if (failed.status == RGD_OK) { // only while tidying up, once the results are in
                unnoticed++;
                EXPECT_EQ(failed.string("device"), "cuda");
                EXPECT_EQ(failed.array("weights"), sound.array("weights"));
            } else {
                EXPECT_EQ(failed.status, RGD_FAILURE) << failed.message;
                EXPECT_TRUE(mentions(failed.message, "CUDA failed in"));
                EXPECT_EQ(unnoticed, 0U) << "a call before " << call << " failed unnoticed";
            }
        }
        EXPECT_LT(unnoticed, calls / 4) << options;
    }
}

TEST(Emulated, SmallTrialsShareTheirLaunches) {
    const size_t before = emulator::launch_count();
    EXPECT_EQ(Outcome(rgd_sweep, "vary=dim=3,4 samples=60 trials=4").number("cells.1.recovered"),
              4);
    EXPECT_EQ(emulator::launch_count() - before, 8 * 2 + 1U); // each one's samples and labels
}

TEST(Emulated, AProblemTooLargeForTheCardIsRefused) {
    const Outcome refused(rgd_train, "dim=10000 samples=8d source=stored");
    EXPECT_EQ(refused.status, RGD_BAD_INPUT);
    EXPECT_TRUE(mentions(refused.message, "the GPU's free memory"));
}

} // namespace
