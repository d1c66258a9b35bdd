cmake_minimum_required(VERSION 3.20)
project(dory VERSION 0.1.0 LANGUAGES C)

option(DORY_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions stay on in every build: stopping is better than a wrong answer.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -fvect-cost-model=dynamic")
set(CMAKE_C_FLAGS_DEV "-O1 -g")
set(CMAKE_C_FLAGS_SANITIZE
    "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer")
set(CMAKE_C_FLAGS_RACE "-O1 -g1 -fsanitize=thread")
# Clang 14 does not say by itself that ASan is on.
set(CMAKE_C_FLAGS_FUZZ "${CMAKE_C_FLAGS_SANITIZE} -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__")

add_compile_definitions(_GNU_SOURCE DORY_VERSION="${PROJECT_VERSION}")
add_compile_options(
    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror=unused-result
    -Werror=implicit-function-declaration -Werror=incompatible-pointer-types
    # Columns are viewed as several types, and every CPU must round alike.
    -fno-strict-aliasing -ffp-contract=off -fno-math-errno
    $<$<C_COMPILER_ID:Clang>:-Wno-unknown-pragmas>
    $<$<BOOL:${DORY_WERROR}>:-Werror>)
add_link_options(-Wl,--as-needed)
include_directories(src)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    sqlite3 liblz4 libzstd libxxhash libpcre2-8 libutf8proc libmicrohttpd jansson libedit)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernel/*.c)
list(FILTER kernel_sources EXCLUDE REGEX "/dispatch\\.c$")
list(REMOVE_ITEM core_sources ${kernel_sources} ${CMAKE_SOURCE_DIR}/src/cli/main.c)
add_library(dory_core STATIC ${core_sources})
find_library(ROARING roaring REQUIRED) # It has no pkg-config file.
target_link_libraries(dory_core PUBLIC PkgConfig::LIBRARIES ${ROARING} Threads::Threads m)
include(console/embed.cmake)
set_source_files_properties(src/catalog/postgres/catalog.c PROPERTIES
    OBJECT_DEPENDS ${CMAKE_SOURCE_DIR}/src/catalog/postgres/schema.sql)

# Each kernel file is built once for each instruction set; src/kernel/isa.h picks at run time.
function(add_kernels isa)
    add_library(kernels_${isa} OBJECT ${kernel_sources})
    target_compile_definitions(kernels_${isa} PRIVATE KERNEL_ISA=${isa})
    target_compile_options(kernels_${isa} PRIVATE ${ARGN} $<$<CONFIG:Release>:-O3>)
    target_sources(dory_core PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
    set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:kernels_${isa}> PARENT_SCOPE)
endfunction()

add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_kernels(avx2 -march=x86-64-v3)
    add_kernels(avx512 -march=x86-64-v4)
endif()

add_executable(dory src/cli/main.c)
target_link_libraries(dory PRIVATE dory_core)
install(TARGETS dory)

add_executable(arrow_timestamps EXCLUDE_FROM_ALL bench/programs/arrow_timestamps.c)
target_link_libraries(arrow_timestamps PRIVATE dory_core)

# One program for each tests/unit/*_test.c; tests/unit/support is shared by all of them.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
    file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*_test.c)
    file(GLOB support_sources CONFIGURE_DEPENDS tests/unit/support/*.c)
    add_library(unit_support STATIC EXCLUDE_FROM_ALL ${support_sources})
    target_link_libraries(unit_support PUBLIC dory_core PkgConfig::CMOCKA)
    target_include_directories(unit_support PUBLIC tests/unit)
    target_compile_definitions(unit_support PUBLIC DORY_SOURCE_DIR="${CMAKE_SOURCE_DIR}")
    add_custom_target(unit_tests)
    foreach(source ${unit_sources})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} EXCLUDE_FROM_ALL ${source})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
        target_link_libraries(${name} PRIVATE unit_support)
        add_dependencies(unit_tests ${name})
    endforeach()
endif()

add_subdirectory(tests/fuzz)
