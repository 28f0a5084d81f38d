# A project of its own, since it needs clang, and the library instrumented. See run.sh.
cmake_minimum_required(VERSION 4.4)
project(relugd_fuzz LANGUAGES C)

set(RELUGD_CUDA OFF CACHE BOOL "")
set(RELUGD_MPI OFF CACHE BOOL "")
set(CMAKE_C_STANDARD 23)
set(CMAKE_BUILD_TYPE Fuzz)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(instrumented -O1 -g1 ${sanitizers} -fsanitize=fuzzer-no-link)
add_subdirectory(../.. library EXCLUDE_FROM_ALL)
# Not the CPU kernels, which no fuzzer reaches, and which would take many minutes to compile.
target_compile_options(relugd_core PRIVATE ${instrumented})

foreach(reader npy table dimacs checkpoint)
    add_executable(fuzz-${reader} ${reader}.c harness.c)
    target_compile_options(fuzz-${reader} PRIVATE ${instrumented})
    target_link_libraries(fuzz-${reader} PRIVATE relugd_static relugd_internal)
    target_link_options(fuzz-${reader} PRIVATE ${sanitizers} -fsanitize=fuzzer)
endforeach()
