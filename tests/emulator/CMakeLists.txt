find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

# Link this in place of the CUDA runtime and cuBLAS, into the same binary as the kernels.
add_library(relugd_emulator STATIC
    cublas.cpp curand.cpp fiber.cpp gpu.cpp grid.cpp memory.cpp runtime.cpp)
target_compile_features(relugd_emulator PUBLIC cxx_std_17)
target_include_directories(relugd_emulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(relugd_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# The linker script needs a section per variable. Kernels read arrays through vector types, which
# CUDA allows and C++ does not. The scheduler is too hot to leave unoptimised in any build.
target_compile_options(relugd_emulator
    PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-Wno-unknown-pragmas;-fdata-sections;-fno-strict-aliasing>"
    PRIVATE -O2)
target_link_options(relugd_emulator PUBLIC
    LINKER:--script=${CMAKE_CURRENT_SOURCE_DIR}/static_shared.ld
    LINKER:--wrap=curandCreateGenerator,--wrap=curandSetStream,--wrap=curandGenerateNormal)
target_link_libraries(relugd_emulator
    PUBLIC CUDA::curand relugd_sanitizers
    PRIVATE Boost::context Threads::Threads relugd_warnings)

add_executable(emulator-tests emulator_test.cpp)
target_link_libraries(emulator-tests PRIVATE relugd_emulator relugd_warnings GTest::gtest_main)
add_test(NAME emulator COMMAND emulator-tests)
