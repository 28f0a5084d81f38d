// The state of the one emulated card, which all the stand-ins share.
#pragma once

#include "emulator/control.h"
#include "emulator/memory.h"

#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace emulator {

struct Gpu {
    Memory memory;
    // One queue serves every stream. Nothing in it runs until the host waits, so a host that reads
    // a result too early does not find it.
    std::vector<std::function<void()>> queue;
    std::map<const void *, std::size_t> dynamic_shared_opt_ins;
    Order order = Order::forward;
    unsigned shuffle_seed = 0;
    std::size_t calls = 0;
    std::size_t failing_call = 0;
    std::size_t synchronisations = 0;
    std::size_t launches = 0;

    void finish_queue();

    // Counts a call, and says whether fail_call chose it.
    bool call_fails();
};

// Exclusive access to the card for as long as the object lives.
class LockedGpu {
public:
    LockedGpu();
    Gpu *operator->() const;

private:
    std::lock_guard<std::mutex> lock_;
};

} // namespace emulator
