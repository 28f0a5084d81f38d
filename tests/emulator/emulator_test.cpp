// The emulator must pass correct code, and catch each fault that is planted here.
#include "emulator/control.h"
#include "emulator/device.h"

#include <cublas_v2.h>
#include <curand_kernel.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <thread>
#include <vector>

namespace {

using emulator::Order;
using Floats = std::vector<float>;

constexpr unsigned all_lanes = ~0U;

void synchronise() {
    EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
}

template <typename T = float>
class DeviceArray {
public:
    explicit DeviceArray(size_t size) : size_(size) {
        EXPECT_EQ(cudaMalloc(&data, size * sizeof(T)), cudaSuccess);
    }
    explicit DeviceArray(const std::vector<T> &values) : DeviceArray(values.size()) {
        EXPECT_EQ(cudaMemcpyAsync(data, values.data(), size_ * sizeof(T), cudaMemcpyDefault),
                  cudaSuccess);
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() {
        cudaFree(data);
    }

    std::vector<T> read() const {
        std::vector<T> values(size_);
        EXPECT_EQ(cudaMemcpyAsync(values.data(), data, size_ * sizeof(T), cudaMemcpyDefault),
                  cudaSuccess);
        synchronise();
        return values;
    }

    T *data = nullptr;

private:
    size_t size_;
};

// Runs one block to its end.
template <typename Kernel, typename... Arguments>
void run_block(Kernel kernel, unsigned threads, size_t shared_bytes, Arguments... arguments) {
    EXPECT_EQ(launch(kernel, 1, threads, shared_bytes, nullptr, arguments...), cudaSuccess);
    synchronise();
}

class Emulator : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(cublasCreate(&blas), CUBLAS_STATUS_SUCCESS);
    }
    void TearDown() override {
        emulator::set_thread_order(Order::forward);
        EXPECT_EQ(cublasDestroy(blas), CUBLAS_STATUS_SUCCESS);
        EXPECT_EQ(emulator::live_allocations(), 0U);
    }

    cublasHandle_t blas = nullptr;
    const float zero = 0;
    const float one = 1;
};

template <typename T>
__device__ __forceinline__ T block_sum(T value) {
    __shared__ T warp_sums[32];
#pragma unroll
    for (int flip = 16; flip > 0; flip /= 2)
        value += __shfl_xor_sync(all_lanes, value, flip);
    if (threadIdx.x % 32 == 0)
        warp_sums[threadIdx.x / 32] = value;
    __syncthreads();
    return threadIdx.x == 0 ? std::accumulate(warp_sums, warp_sums + blockDim.x / 32, T{}) : T{};
}

template <typename T>
struct Rows {
    const T *values;
    unsigned count;
};

template <typename T>
__global__ void __launch_bounds__(1024) sum_rows(Rows<T> rows, T *sums) {
    if (blockIdx.x >= rows.count)
        return;
    const T sum = block_sum(__ldg(rows.values + blockIdx.x * blockDim.x + threadIdx.x));
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

void expect_row_sums() {
    std::vector<double> values(2048);
    std::ranges::iota(values, 0);
    const DeviceArray<double> rows(values), sums(2);
    ASSERT_EQ(launch(sum_rows<double>, 3, 1024, 0, nullptr, Rows<double>{rows.data, 2}, sums.data),
              cudaSuccess);
    EXPECT_EQ(sums.read(), (std::vector<double>{523776, 1572352}));
}

TEST_F(Emulator, RunsACorrectKernelInEveryOrder) {
    for (const Order order : {Order::forward, Order::backward, Order::shuffled}) {
        emulator::set_thread_order(order);
        expect_row_sums();
    }
}

TEST_F(Emulator, ServesSeveralHostThreads) {
    std::thread other(expect_row_sums);
    expect_row_sums();
    other.join();
}

__global__ void read_next_lane(float *out) {
    if (threadIdx.x == 2)
        return;
    __syncthreads();
    __syncwarp();
    out[threadIdx.x] = __shfl_sync(all_lanes, static_cast<float>(threadIdx.x), threadIdx.x + 1);
}

TEST_F(Emulator, ReturnedThreadsHoldUpNobodyAndOfferNaN) {
    const DeviceArray out(Floats{0, 0, 0});
    run_block(read_next_lane, 3, 0, out.data);
    EXPECT_EQ(out.read()[0], 1);
    EXPECT_TRUE(std::isnan(out.read()[1]));
}

__global__ void read_previous_thread(float *out, bool with_barrier) {
    DYNAMIC_SHARED(float, values);
    values[threadIdx.x] = 1;
    if (with_barrier)
        __syncthreads();
    if (threadIdx.x == 32)
        *out = values[31];
}

TEST_F(Emulator, OrdersDisagreeOverAMissingBarrier) {
    const auto result = [](Order order, bool with_barrier) {
        emulator::set_thread_order(order);
        const DeviceArray out(Floats{0});
        run_block(read_previous_thread, 64, 64 * sizeof(float), out.data, with_barrier);
        return out.read()[0];
    };
    EXPECT_EQ(result(Order::forward, false), 1);
    EXPECT_TRUE(std::isnan(result(Order::backward, false)));
    EXPECT_EQ(result(Order::backward, true), 1);
}

template <typename T>
__global__ void swap_with_static_shared(T *values, int index) {
    __shared__ T slots[5];
    T *const slot = &slots[index];
    const T previous = *slot;
    *slot = values[blockIdx.x];
    values[blockIdx.x] = previous;
}

TEST_F(Emulator, MemoryStartsAsNaN) {
    EXPECT_TRUE(std::isnan(DeviceArray(1).read()[0]));
    const DeviceArray values(Floats{1, 2});
    ASSERT_EQ(launch(swap_with_static_shared<float>, 2, 1, 0, nullptr, values.data, 4),
              cudaSuccess);
    for (const float value : values.read())
        EXPECT_TRUE(std::isnan(value));
}

__global__ void write_ones(float *out) {
    out[threadIdx.x] = 1;
}

struct alignas(16) Vector {
    float elements[4];
};

#ifdef __SANITIZE_ADDRESS__
TEST_F(Emulator, CatchesAGlobalOverrun) {
    const DeviceArray out(5);
    run_block(write_ones, 5, 0, out.data);
    EXPECT_DEATH(run_block(write_ones, 6, 0, out.data), "use-after-poison");
}

TEST_F(Emulator, CatchesSharedOverruns) {
    const DeviceArray out(1);
    EXPECT_DEATH(run_block(read_previous_thread, 64, 63 * sizeof(float), out.data, true),
                 "heap-buffer-overflow");
    EXPECT_DEATH(run_block(swap_with_static_shared<float>, 1, 0, out.data, 5),
                 "global-buffer-overflow|insufficient space");
}

__global__ void dereference_vector(float *values, int offset) {
    const Vector vector = *reinterpret_cast<const Vector *>(values + offset);
    values[0] = vector.elements[3];
}

TEST_F(Emulator, CatchesAMisalignedDereference) {
    const DeviceArray values(8);
    run_block(dereference_vector, 1, 0, values.data, 4);
    EXPECT_DEATH(run_block(dereference_vector, 1, 0, values.data, 1), "misaligned");
}
#endif

__global__ void stream_vector(float *values, int offset) {
    values[0] = __ldcs(reinterpret_cast<const Vector *>(values + offset)).elements[3];
}

TEST_F(Emulator, CatchesAMisalignedVectorLoad) {
    const DeviceArray values(8);
    run_block(stream_vector, 1, 0, values.data, 4);
    EXPECT_DEATH(run_block(stream_vector, 1, 0, values.data, 2), "misaligned load");
}

TEST_F(Emulator, CatchesAHostReadOfDeviceMemory) {
    const DeviceArray values(Floats{1});
    EXPECT_EQ(values.read(), Floats{1});
    EXPECT_DEATH(std::printf("%f", *values.data), "");
}

__global__ void diverge(bool to_warp_barrier) {
    if (threadIdx.x == 0) {
        __syncthreads();
        return;
    }
    if (to_warp_barrier)
        __syncwarp();
    __syncthreads();
}

TEST_F(Emulator, ReportsDivergentBarriers) {
    EXPECT_DEATH(run_block(diverge, 64, 0, true), "deadlock: some lanes");
    EXPECT_DEATH(run_block(diverge, 64, 0, false), "deadlock: threads wait at different");
}

// Each block signs in, waits for `awaited`, and then reports what it left in shared memory.
__global__ void meet(volatile float *places, unsigned awaited) {
    __shared__ float kept;
    kept = static_cast<float>(blockIdx.x + 1);
    places[blockIdx.x] = -1;
    for (unsigned block = 0; block < awaited; block++)
        while (places[block] == 0)
            __nanosleep(0);
    places[blockIdx.x] = kept;
}

TEST_F(Emulator, BlocksWaitForEachOtherOnlyWhenLaunchedTogether) {
    const auto meeting = [](auto launcher, unsigned awaited) {
        const DeviceArray places(Floats(4, 0));
        EXPECT_EQ(launcher(meet, 3, 1, 0, nullptr, places.data, awaited), cudaSuccess);
        return places.read();
    };
    const auto together = [](auto... arguments) { return launch_together(arguments...); };
    const auto apart = [](auto... arguments) { return launch(arguments...); };
    EXPECT_EQ(meeting(together, 3), (Floats{1, 2, 3, 0}));
    EXPECT_DEATH(meeting(apart, 3), "others that may not be running");
    EXPECT_DEATH(meeting(together, 4), "deadlock: blocks wait");
}

__global__ void idle() {}

TEST_F(Emulator, RejectsBadLaunches) {
    EXPECT_EQ(launch_together(idle, 6, 1, 0, nullptr), cudaErrorCooperativeLaunchTooLarge);
    EXPECT_EQ(launch(idle, 0, 1, 0, nullptr), cudaErrorInvalidConfiguration);
    EXPECT_EQ(launch(idle, dim3(1, 65536), 1, 0, nullptr), cudaErrorInvalidConfiguration);
    EXPECT_EQ(launch(idle, 1, dim3(33, 32), 0, nullptr), cudaErrorInvalidConfiguration);
    EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Emulator, LargeSharedMemoryNeedsAnOptIn) {
    constexpr auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
    ASSERT_EQ(cudaFuncSetAttribute(idle, attribute, 99 << 10), cudaSuccess);
    run_block(idle, 1, 99 << 10);
    EXPECT_EQ(cudaFuncSetAttribute(idle, attribute, 100 << 10), cudaErrorInvalidValue);
    EXPECT_EQ(launch(diverge, 1, 1, (48 << 10) + 1, nullptr, false), cudaErrorInvalidValue);

    const DeviceArray value(Floats{1});
    EXPECT_DEATH(run_block(swap_with_static_shared<float>, 1, 48 << 10, value.data, 0), "exceed");
}

TEST_F(Emulator, CopiesReadTheHostAtOnceAndWriteItOnSynchronisation) {
    const DeviceArray device(1);
    float host = 1;
    ASSERT_EQ(cudaMemcpyAsync(device.data, &host, sizeof host, cudaMemcpyDefault), cudaSuccess);
    host = 2;
    ASSERT_EQ(cudaMemcpyAsync(&host, device.data, sizeof host, cudaMemcpyDefault), cudaSuccess);
    EXPECT_EQ(host, 2);
    synchronise();
    EXPECT_EQ(host, 1);
    EXPECT_EQ(cudaMemcpyAsync(&host, device.data, 5, cudaMemcpyDefault), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemsetAsync(device.data, 0, 5), cudaErrorInvalidValue);
}

TEST_F(Emulator, CountsCallsAndFailsTheChosenOne) {
    const size_t calls = emulator::call_count();
    const size_t launches = emulator::launch_count();
    const size_t synchronisations = emulator::synchronisation_count();
    emulator::fail_call(2);
    EXPECT_EQ(launch(idle, 1, 1, 0, nullptr), cudaSuccess);
    EXPECT_NE(launch(idle, 1, 1, 0, nullptr), cudaSuccess);
    emulator::fail_call(1);
    emulator::fail_call(0);
    synchronise();
    EXPECT_EQ(emulator::call_count(), calls + 3);
    EXPECT_EQ(emulator::launch_count(), launches + 1);
    EXPECT_EQ(emulator::synchronisation_count(), synchronisations + 1);
}

TEST_F(Emulator, GemvMultipliesWithoutReadingItsResult) {
    const DeviceArray a(Floats{1, 2, NAN, 3, 4}), x(Floats{1, 10}), y(2);
    const auto gemv = [&](cublasOperation_t op, int64_t lda, int64_t incx) {
        return cublasSgemv_64(blas, op, 2, 2, &one, a.data, lda, x.data, incx, &zero, y.data, 1);
    };
    ASSERT_EQ(gemv(CUBLAS_OP_N, 3, 1), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(y.read(), (Floats{31, 42}));
    ASSERT_EQ(gemv(CUBLAS_OP_T, 3, -1), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(y.read(), (Floats{12, 34}));
    EXPECT_EQ(gemv(CUBLAS_OP_T, 1, 1), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT_EQ(gemv(CUBLAS_OP_N, 3, 0), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT_DEATH(gemv(CUBLAS_OP_N, 4, 1), "operand is not within");
}

TEST_F(Emulator, GemmSharesAnOperandAcrossABatch) {
    const DeviceArray a(Floats{1, 2, 3, 4, 5, 6}), b(Floats{1, 0, 0, 0, 1, 10});
    const DeviceArray c(Floats{100, 100, 100, 100});
    const auto gemm = [&](int64_t lda, int64_t ldb, int64_t ldc) {
        return cublasSgemmStridedBatched_64(blas, CUBLAS_OP_T, CUBLAS_OP_N, 2, 1, 3, &one, a.data,
                                            lda, 0, b.data, ldb, 3, &one, c.data, ldc, 2, 2);
    };
    ASSERT_EQ(gemm(3, 3, 2), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(c.read(), (Floats{101, 104, 132, 165}));
    EXPECT_EQ(gemm(2, 3, 2), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT_EQ(gemm(3, 2, 2), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT_EQ(gemm(3, 3, 1), CUBLAS_STATUS_INVALID_VALUE);
}

__global__ void draw_philox(uint4 *out) {
    curandStatePhilox4_32_10_t state;
    curand_init(0, 0, 0, &state);
    *out = curand4(&state);
}

TEST_F(Emulator, PhiloxGivesItsKnownAnswer) {
    const DeviceArray<unsigned> out(4);
    run_block(draw_philox, 1, 0, reinterpret_cast<uint4 *>(out.data));
    EXPECT_EQ(out.read(), (std::vector<unsigned>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

void generate_normals(decltype(curandCreateGenerator) create, float *out, size_t count) {
    curandGenerator_t generator = nullptr;
    ASSERT_EQ(create(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10), CURAND_STATUS_SUCCESS);
    EXPECT_EQ(curandSetStream(generator, nullptr), CURAND_STATUS_SUCCESS);
    EXPECT_EQ(curandSetPseudoRandomGeneratorSeed(generator, 7), CURAND_STATUS_SUCCESS);
    EXPECT_EQ(curandGenerateNormal(generator, out, count, 0, 1), CURAND_STATUS_SUCCESS);
    EXPECT_EQ(curandDestroyGenerator(generator), CURAND_STATUS_SUCCESS);
}

TEST_F(Emulator, DeviceGeneratorMatchesTheHostGenerator) {
    Floats host(8);
    const DeviceArray device(host.size());
    generate_normals(curandCreateGeneratorHost, host.data(), host.size());
    generate_normals(curandCreateGenerator, device.data, host.size());
    EXPECT_EQ(device.read(), host);
}

} // namespace
