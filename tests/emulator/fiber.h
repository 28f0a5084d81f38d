// A function with a stack of its own, which can pause and be resumed.
#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>

namespace emulator {

// Built on Boost's bare register switch: its fiber class can announce switches to ASan only by
// way of swapcontext, which is ten times slower.
class Fiber {
public:
    // The fiber calls `body` over and over, so that one stack serves every launch.
    explicit Fiber(void (*body)());
    Fiber(const Fiber &) = delete;
    Fiber &operator=(const Fiber &) = delete;

    void resume(); // From outside; returns when the fiber pauses.
    void pause();  // From inside.

private:
    struct Context {
        boost::context::detail::fcontext_t registers = nullptr;
        const void *stack = nullptr;
        std::size_t stack_bytes = 0;
    };

    static void start(boost::context::detail::transfer_t from);
    void switch_to(Context &other);

    void (*body_)();
    Context inside_;
    Context outside_;
};

} // namespace emulator
