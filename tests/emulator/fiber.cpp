#include "emulator/fiber.h"

#include <boost/context/protected_fixedsize_stack.hpp>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(fake_stack, ...) static_cast<void>(fake_stack)
#define __sanitizer_finish_switch_fiber(...)
#endif

namespace emulator {

namespace context = boost::context;

Fiber::Fiber(void (*body)()) : body_(body) {
    constexpr std::size_t stack_bytes = 256 << 10;
    const context::stack_context stack = context::protected_fixedsize_stack(stack_bytes).allocate();
    inside_ = {context::detail::make_fcontext(stack.sp, stack.size, start),
               static_cast<char *>(stack.sp) - stack.size, stack.size};
}

void Fiber::resume() {
    switch_to(inside_);
}

void Fiber::pause() {
    switch_to(outside_);
}

void Fiber::start(context::detail::transfer_t from) {
    Fiber &fiber = *static_cast<Fiber *>(from.data);
    fiber.outside_.registers = from.fctx;
    __sanitizer_finish_switch_fiber(nullptr, &fiber.outside_.stack, &fiber.outside_.stack_bytes);
    for (;;)
        fiber.body_();
}

// The hottest function of the emulator, and it touches nothing but the fiber.
__attribute__((no_sanitize("address", "undefined"))) void Fiber::switch_to(Context &other) {
    void *fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, other.stack, other.stack_bytes);
    other.registers = context::detail::jump_fcontext(other.registers, this).fctx;
    __sanitizer_finish_switch_fiber(fake_stack, &other.stack, &other.stack_bytes);
}

} // namespace emulator
