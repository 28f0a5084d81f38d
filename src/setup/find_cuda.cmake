# Sets RELUGD_HAS_CUDA, and says which kind of build this is.

# nvcc refuses a GCC that is newer than itself, and CMake would bury that in a page of its trials.
function(relugd_require_host_compiler)
    if(DEFINED ENV{CUDAHOSTCXX})
        set(host -ccbin $ENV{CUDAHOSTCXX})
    elseif(CMAKE_CUDA_HOST_COMPILER)
        set(host -ccbin ${CMAKE_CUDA_HOST_COMPILER})
    endif()
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} ${host} -E -x cu /dev/null
        OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(NOT "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}" MATCHES allow-unsupported-compiler
            AND complaint MATCHES "unsupported GNU version! ([^!]*)!")
        message(FATAL_ERROR "relugd: CUDA ${CUDAToolkit_VERSION} says that ${CMAKE_MATCH_1}. "
            "Name an older g++ for the kernels in CUDAHOSTCXX, "
            "or build for the CPU only with -DRELUGD_CUDA=OFF.")
    endif()
endfunction()

set(RELUGD_HAS_CUDA 0)
if(RELUGD_CUDA)
    find_package(CUDAToolkit QUIET)
endif()

if(NOT RELUGD_CUDA)
    message(STATUS "relugd: RELUGD_CUDA is off; building for the CPU only")
elseif(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    message(STATUS "relugd: no CUDA toolkit was found; building for the CPU only")
elseif(CUDAToolkit_VERSION VERSION_LESS 12)
    message(STATUS "relugd: CUDA ${CUDAToolkit_VERSION} is older than 12; building for the CPU only")
else()
    set(RELUGD_HAS_CUDA 1)
    if(NOT CMAKE_CUDA_COMPILER)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    relugd_require_host_compiler()
    # Machine code for Ampere, Ada and Hopper, and PTX for later cards.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
    endif()
    set(CMAKE_CUDA_STANDARD 20) # the newest that nvcc takes
    set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
    enable_language(CUDA)
    message(STATUS "relugd: building with CUDA ${CUDAToolkit_VERSION}")
endif()
