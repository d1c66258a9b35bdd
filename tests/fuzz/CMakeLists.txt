# One program for each *_fuzz.c. In a Fuzz build it has libFuzzer's main. In any other it has
# replay.c's, and `make test` runs it over its seeds and the inputs in found/.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *_fuzz.c)
file(GLOB fuzz_support_sources CONFIGURE_DEPENDS support/*.c)

add_library(fuzz_support STATIC EXCLUDE_FROM_ALL ${fuzz_support_sources})
target_include_directories(fuzz_support PUBLIC .)
target_link_libraries(fuzz_support PUBLIC dory_core)
if(CMAKE_BUILD_TYPE STREQUAL "Fuzz")
    target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer)
else()
    target_sources(fuzz_support PRIVATE replay.c)
endif()

foreach(source ${fuzz_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
    target_link_libraries(${name} PRIVATE fuzz_support)
    add_dependencies(${name} dory) # It writes some of the seeds.
    if(TARGET unit_tests)
        add_dependencies(unit_tests ${name})
    endif()
endforeach()
