# What all of the library's own code is compiled with. Contraction is off so that a seed gives the
# same teacher and starts everywhere.
add_library(relugd_internal INTERFACE)
target_include_directories(relugd_internal INTERFACE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(relugd_internal INTERFACE
    $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>
    RGD_VERSION="${PROJECT_VERSION}"
    RGD_HAS_CUDA=${RELUGD_HAS_CUDA}
    RGD_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
target_compile_options(relugd_internal INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>")
target_link_libraries(relugd_internal INTERFACE relugd_warnings)

set(dependencies OpenMP::OpenMP_C PkgConfig::relugd_jansson relugd::csv m ${CMAKE_DL_LIBS})

file(GLOB core_sources CONFIGURE_DEPENDS
    base/*.c random/*.c io/*.c settings/*.c backend/*.c backend/cpu/*.c backend/reference/*.c
    source/*.c population/*.c descent/*.c study/*.c study/*/*.c command/*.c)
file(GLOB simd_sources CONFIGURE_DEPENDS backend/cpu/simd/*.c)
file(GLOB module_sources CONFIGURE_DEPENDS backend/cuda/*.c ${PROJECT_SOURCE_DIR}/kernels/*.cu)
list(FILTER module_sources EXCLUDE REGEX "loader\\.c$")
set_property(GLOBAL PROPERTY relugd_core_sources ${core_sources})
set_property(GLOBAL PROPERTY relugd_simd_sources ${simd_sources})
set_property(GLOBAL PROPERTY relugd_module_sources ${module_sources})
set_property(GLOBAL PROPERTY relugd_dependencies ${dependencies})

# Compiles the library, less the loader of the CUDA module, and lists the objects in
# <name>_objects. The tests call this again, with the sanitizers as further arguments.
function(relugd_compile_core name)
    get_property(core_sources GLOBAL PROPERTY relugd_core_sources)
    get_property(simd_sources GLOBAL PROPERTY relugd_simd_sources)
    get_property(dependencies GLOBAL PROPERTY relugd_dependencies)
    add_library(${name} OBJECT ${core_sources})
    target_link_libraries(${name} PRIVATE relugd_internal ${dependencies} ${ARGN})
    set(objects $<TARGET_OBJECTS:${name}>)

    set(instruction_sets baseline)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        list(APPEND instruction_sets avx2 avx512)
    endif()
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw
        -mprefer-vector-width=512)
    if(CMAKE_C_COMPILER_ID STREQUAL GNU) # interleaving chains pays with 32 registers, not with 16
        list(APPEND avx512_flags -fschedule-insns -fsched-pressure)
    endif()
    foreach(isa IN LISTS instruction_sets)
        foreach(kept float double bf16)
            string(REPLACE bf16 float real ${kept})
            set(variant ${name}_${isa}_${kept})
            add_library(${variant} OBJECT ${simd_sources})
            target_compile_definitions(${variant} PRIVATE
                REAL=${real} BF16=$<STREQUAL:${kept},bf16> VARIANT=rgd_${isa}_${kept})
            target_compile_options(${variant} PRIVATE ${${isa}_flags} -fopenmp-simd)
            target_link_libraries(${variant} PRIVATE relugd_internal ${ARGN})
            list(APPEND objects $<TARGET_OBJECTS:${variant}>)
        endforeach()
    endforeach()
    # The sampler interleaves its chains by hand, and GCC would string them out again.
    set_source_files_properties(${PROJECT_SOURCE_DIR}/src/backend/cpu/simd/draw.c PROPERTIES
        COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fno-tree-ter>)
    list(FILTER simd_sources EXCLUDE REGEX "draw\\.c$")
    set_source_files_properties(${simd_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
    set(${name}_objects ${objects} PARENT_SCOPE)
endfunction()

# One run path, before and after installing. Otherwise CMake makes room for the second with empty
# entries, which send the loader to the working folder for every library.
function(relugd_set_run_path target path)
    set_target_properties(${target} PROPERTIES
        INSTALL_RPATH "${path}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

relugd_compile_core(relugd_core)
add_library(relugd SHARED ${relugd_core_objects} backend/cuda/loader.c)
add_library(relugd_static STATIC ${relugd_core_objects} backend/cuda/loader.c)
foreach(library relugd relugd_static)
    target_include_directories(${library} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:relugd_internal> ${dependencies})
    add_library(relugd::${library} ALIAS ${library})
endforeach()
# The CUDA module lies beside the library, and is found through the run path.
relugd_set_run_path(relugd "$ORIGIN")
if(NOT SKBUILD) # a wheel has no links, and would hold a copy under each name
    set_target_properties(relugd PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
set_target_properties(relugd_static PROPERTIES OUTPUT_NAME relugd)
target_link_options(relugd_static INTERFACE "LINKER:-rpath,$<TARGET_FILE_DIR:relugd::relugd_static>")

function(relugd_add_command target name main)
    add_executable(${target} cli/${main} cli/arguments.c cli/commands.c cli/display.c)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_link_libraries(${target} PRIVATE relugd relugd_warnings m ${ARGN})
    file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    relugd_set_run_path(${target} "$ORIGIN;$ORIGIN/${to_lib}")
    install(TARGETS ${target})
endfunction()

relugd_add_command(relugd_cli relugd main.c)
if(RELUGD_MPI)
    find_package(MPI QUIET COMPONENTS C)
endif()
if(RELUGD_MPI AND MPI_C_FOUND)
    relugd_add_command(relugd_mpi relugd-mpi mpi_main.c MPI::MPI_C)
else()
    message(STATUS "relugd: building without MPI, so there is no relugd-mpi")
endif()
add_custom_target(product DEPENDS relugd_cli relugd_static $<TARGET_NAME_IF_EXISTS:relugd_mpi>)

if(RELUGD_HAS_CUDA)
    add_library(relugd-cuda MODULE ${module_sources} base/error.c)
    target_link_libraries(relugd-cuda PRIVATE
        relugd_internal CUDA::cudart_static CUDA::cublas CUDA::curand)
    # The program that loads it may have a CUDA runtime of its own.
    target_link_options(relugd-cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
    relugd_set_run_path(relugd-cuda ${CUDAToolkit_LIBRARY_DIR})
    add_dependencies(relugd_cli relugd-cuda)
endif()
