cmake_minimum_required(VERSION 4.4)
project(relugd VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "Gradient descent on teacher-student ReLU problems")

include(src/setup/require_compiler.cmake)
relugd_require_compiler(C CC)

option(RELUGD_CUDA "Build the CUDA back end if a toolkit is found" ON)
option(RELUGD_MPI "Build relugd-mpi if MPI is found" ON)
option(RELUGD_PYTHON "Build the Python package, as pip and the tests do" OFF)
option(RELUGD_TESTS "Build the tests" OFF)
option(RELUGD_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# A wheel holds the command and the libraries inside the Python package.
if(SKBUILD)
    set(CMAKE_INSTALL_BINDIR relugd/bin)
    set(CMAKE_INSTALL_LIBDIR relugd/lib)
endif()
include(GNUInstallDirs)
include(src/setup/find_libraries.cmake)
include(src/setup/find_cuda.cmake)

add_library(relugd_warnings INTERFACE)
target_compile_options(relugd_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warn-on-local-memory-usage>")
if(RELUGD_WERROR)
    target_compile_options(relugd_warnings INTERFACE
        "$<IF:$<COMPILE_LANGUAGE:CUDA>,--Werror=all-warnings,-Werror>")
endif()

add_subdirectory(src)
if(SKBUILD OR RELUGD_TESTS OR RELUGD_PYTHON)
    add_subdirectory(src/python)
endif()
include(src/setup/install.cmake)

if(RELUGD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
