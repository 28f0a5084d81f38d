// Device memory: NaN at first, fenced at both ends, and out of the host's reach.
#pragma once

#include <cstddef>
#include <functional>
#include <map>

namespace emulator {

class Memory {
public:
    static constexpr std::size_t capacity = std::size_t{2} << 30;

    void *allocate(std::size_t bytes); // Null if the card is full.
    bool release(void *address);       // False if no allocation starts there.

    // Whether the range lies within one allocation.
    bool holds(const void *address, std::size_t bytes = 1) const;

    // Only while the device works may its memory be touched.
    void set_accessible(bool accessible);

    std::size_t allocation_count() const;
    std::size_t free_bytes() const;

private:
    std::map<char *, std::size_t, std::less<>> sizes_;
    std::size_t used_bytes_ = 0;
};

} // namespace emulator
