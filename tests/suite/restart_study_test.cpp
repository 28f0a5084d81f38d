#include "support.h"

#include <thread>

namespace {

TEST(RestartStudy, IsCancelledFromTheCallingThreadAlone) {
    struct Watch {
        std::thread::id caller = std::this_thread::get_id();
        int calls = 0, strangers = 0;
    } watch;
    const auto progress = [](void *context, const rgd_progress *) {
        Watch &seen = *static_cast<Watch *>(context);
        seen.strangers += std::this_thread::get_id() != seen.caller;
        return ++seen.calls < 3;
    };
    const rgd_observer observer = {nullptr, progress, &watch};
    const Outcome outcome(rgd_reproduce, "device=cpu threads=2 experiment=convnet-restarts",
                          &observer);
    EXPECT_EQ(outcome.status, RGD_INTERRUPTED);
    EXPECT_TRUE(mentions(outcome.message, "restarting"));
    EXPECT_EQ(watch.calls, 3);
    EXPECT_EQ(watch.strangers, 0);
}

} // namespace
