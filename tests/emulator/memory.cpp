#include "emulator/memory.h"

#include "emulator/fault.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstring>
#include <iterator>

namespace emulator {
namespace {

// An allocation has whole pages to itself, between two fences that are never accessible. ASan
// guards the rest of its last page. Both sizes are multiples of any common page size.
constexpr std::size_t page_bytes = 64 << 10;
constexpr std::size_t fence_bytes = 1 << 20;

std::size_t whole_pages(std::size_t bytes) {
    return (bytes + page_bytes - 1) / page_bytes * page_bytes;
}

void protect(char *data, std::size_t bytes, bool accessible) {
    if (mprotect(data, bytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        fault("mprotect failed");
}

} // namespace

void *Memory::allocate(std::size_t bytes) {
    if (bytes > free_bytes())
        return nullptr;
    void *const mapping = mmap(nullptr, whole_pages(bytes) + 2 * fence_bytes, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) // NOLINT(performance-no-int-to-ptr)
        return nullptr;
    char *const data = static_cast<char *>(mapping) + fence_bytes;
    protect(data, bytes, true);
    std::memset(data, undefined_byte, bytes);
    protect(data, bytes, false);
    ASAN_POISON_MEMORY_REGION(data + bytes, whole_pages(bytes) - bytes);
    sizes_[data] = bytes;
    used_bytes_ += bytes;
    return data;
}

bool Memory::release(void *address) {
    const auto found = sizes_.find(static_cast<char *>(address));
    if (found == sizes_.end())
        return false;
    const auto [data, bytes] = *found;
    ASAN_UNPOISON_MEMORY_REGION(data + bytes, whole_pages(bytes) - bytes);
    munmap(data - fence_bytes, whole_pages(bytes) + 2 * fence_bytes);
    sizes_.erase(found);
    used_bytes_ -= bytes;
    return true;
}

bool Memory::holds(const void *address, std::size_t bytes) const {
    const char *const first = static_cast<const char *>(address);
    const auto next = sizes_.upper_bound(first);
    if (next == sizes_.begin())
        return false;
    const auto [data, size] = *std::prev(next);
    const auto offset = static_cast<std::size_t>(first - data);
    return offset < size && bytes <= size - offset;
}

void Memory::set_accessible(bool accessible) {
    for (const auto &[data, bytes] : sizes_)
        protect(data, bytes, accessible);
}

std::size_t Memory::allocation_count() const {
    return sizes_.size();
}

std::size_t Memory::free_bytes() const {
    return capacity - used_bytes_;
}

} // namespace emulator
