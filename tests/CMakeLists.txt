set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
enable_language(CXX)
relugd_require_compiler(CXX CXX)
find_package(GTest REQUIRED)

add_library(relugd_sanitizers INTERFACE)
target_compile_options(relugd_sanitizers INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1 -UNDEBUG)
target_link_options(relugd_sanitizers INTERFACE -fsanitize=address,undefined)

get_property(dependencies GLOBAL PROPERTY relugd_dependencies)
add_library(relugd_test_support INTERFACE)
target_include_directories(relugd_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(relugd_test_support INTERFACE
    RGD_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(relugd_test_support INTERFACE relugd_internal GTest::gtest_main ${dependencies})

# One suite for every back end. Its objects are linked twice: to the library as it ships, and to a
# sanitised copy whose GPU is the emulator.
file(GLOB suite_sources CONFIGURE_DEPENDS suite/*.cpp)
add_library(relugd_suite OBJECT ${suite_sources})
target_compile_options(relugd_suite PRIVATE -O1)
target_link_libraries(relugd_suite PUBLIC relugd_test_support)

add_executable(relugd-tests)
target_link_libraries(relugd-tests PRIVATE relugd_suite relugd_static)
set_target_properties(relugd-tests PROPERTIES BUILD_RPATH "$ORIGIN")
add_test(NAME suite COMMAND relugd-tests)

relugd_compile_core(relugd_sanitised relugd_sanitizers)
add_executable(relugd-tests-sanitised ${relugd_sanitised_objects})
target_link_libraries(relugd-tests-sanitised PRIVATE relugd_suite relugd_sanitizers)

if(RELUGD_HAS_CUDA)
    # The tests' own calls to CUDA, which go to the emulator in the sanitised copy.
    target_include_directories(relugd_suite SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(relugd-tests PRIVATE CUDA::cudart_static CUDA::curand)
    add_dependencies(relugd-tests relugd-cuda)

    add_subdirectory(emulator)
    get_property(module_sources GLOBAL PROPERTY relugd_module_sources)
    file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cu)
    file(GLOB emulated_sources CONFIGURE_DEPENDS emulated/*.cpp)
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
    target_sources(relugd-tests-sanitised PRIVATE ${module_sources} ${emulated_sources})
    target_link_libraries(relugd-tests-sanitised PRIVATE relugd_emulator)
    add_test(NAME suite-on-emulated-gpu COMMAND relugd-tests-sanitised --gtest_filter=*/cuda:Emulated*)
    set_tests_properties(suite-on-emulated-gpu PROPERTIES ENVIRONMENT RELUGD_REQUIRE_GPU=1 COST 100)
else()
    message(STATUS "relugd: the emulator needs CUDA's headers, so the kernels are not tested")
    target_sources(relugd-tests-sanitised PRIVATE ${PROJECT_SOURCE_DIR}/src/backend/cuda/loader.c)
endif()
add_test(NAME suite-sanitised COMMAND relugd-tests-sanitised --gtest_filter=-*/cuda:Emulated*:Papers.*)

add_test(NAME command-line COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_line.sh $<TARGET_FILE:relugd_cli>)
if(TARGET relugd_mpi)
    add_test(NAME mpi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi.sh
        ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:relugd_mpi> $<TARGET_FILE:relugd_cli>)
endif()
add_test(NAME installed-tree COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_tree.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
if(TARGET relugd_python)
    add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run ${PROJECT_BINARY_DIR})
endif()

# Idle OpenMP threads must not spin while other tests want the cores.
get_directory_property(all_tests TESTS)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive)
