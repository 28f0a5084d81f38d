# Sets RELUGD_HAS_CUDA, and says which kind of build this is.

function(relugd_nvcc_accepts accepted host)
    separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} ${flags} -ccbin ${host} -E -x cu /dev/null
        RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
    if(refused)
        set(${accepted} FALSE PARENT_SCOPE)
    endif()
endfunction()

# nvcc refuses a GCC that is newer than itself, so the kernels may need an older one.
function(relugd_find_host_compiler)
    set(names g++ g++-15 g++-14 g++-13 g++-12)
    if(NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
        set(names $ENV{CUDAHOSTCXX})
    endif()
    find_program(CMAKE_CUDA_HOST_COMPILER NAMES ${names} VALIDATOR relugd_nvcc_accepts)
    if(NOT CMAKE_CUDA_HOST_COMPILER)
        list(JOIN names ", " tried)
        message(FATAL_ERROR "relugd: found no g++ that CUDA ${CUDAToolkit_VERSION} accepts "
            "(tried ${tried}). Install an older one or name it in CUDAHOSTCXX, "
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
    relugd_find_host_compiler()
    # Machine code for Ampere, Ada and Hopper, and PTX for later cards.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
    endif()
    set(CMAKE_CUDA_STANDARD 20) # the newest that nvcc takes
    set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
    enable_language(CUDA)
    message(STATUS "relugd: building with CUDA ${CUDAToolkit_VERSION}")
endif()
