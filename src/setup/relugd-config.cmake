# relugd::relugd needs nothing more. relugd::relugd_static needs these two, and the C language.
if(CMAKE_C_COMPILER_LOADED)
    find_package(OpenMP QUIET COMPONENTS C)
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(relugd_jansson QUIET IMPORTED_TARGET jansson)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/relugd-targets.cmake)
