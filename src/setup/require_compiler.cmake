# Refuses a compiler that is too old, before it fails on the first constexpr.
function(relugd_require_compiler language variable)
    set(oldest_GNU 16)
    set(oldest_Clang 22)
    set(kind ${CMAKE_${language}_COMPILER_ID})
    set(version ${CMAKE_${language}_COMPILER_VERSION})
    if(version VERSION_LESS "${oldest_${kind}}")
        message(FATAL_ERROR "relugd needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, but "
            "${CMAKE_${language}_COMPILER} is version ${version}. Remove the build folder "
            "(make clean), and name a newer compiler in ${variable}.")
    endif()
endfunction()
