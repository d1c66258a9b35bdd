# Compiles the console's files and its libraries into dory_core: see src/server/http/console/files.h.
find_path(CODEMIRROR lib/codemirror.js PATHS /usr/share/javascript/codemirror REQUIRED) # Version 5.
find_path(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

file(GLOB own_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*/*)
list(FILTER own_files INCLUDE REGEX "\\.(html|css|js|svg)$")
set(library_files
    ${CODEMIRROR}/lib/codemirror.css
    ${CODEMIRROR}/lib/codemirror.js
    ${CODEMIRROR}/mode/sql/sql.js
    ${CODEMIRROR}/addon/comment/comment.js
    ${CODEMIRROR}/addon/display/placeholder.js
    ${CODEMIRROR}/addon/edit/matchbrackets.js
    ${CODEMIRROR}/addon/hint/show-hint.js
    ${CHART_JS}/chart.min.js)

set(texts "")
set(rows "")
foreach(file ${own_files} ${library_files})
    if(file IN_LIST own_files)
        file(RELATIVE_PATH path ${CMAKE_CURRENT_LIST_DIR} ${file})
    else()
        get_filename_component(name ${file} NAME)
        set(path lib/${name})
    endif()
    string(MAKE_C_IDENTIFIER console_${path} symbol)
    string(APPEND texts "EMBED(${symbol}, \"${file}\");\n")
    string(APPEND rows "    {\"${path}\", ${symbol}},\n")
endforeach()

set(table ${CMAKE_BINARY_DIR}/console_files.c)
file(CONFIGURE OUTPUT ${table} @ONLY CONTENT [[
#include "server/http/console/files.h"

#define EMBED(symbol, file)                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" file "\"\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")))

@texts@
const ConsoleFile console_files[] = {
@rows@    {0}};
]])
set_source_files_properties(${table} PROPERTIES OBJECT_DEPENDS "${own_files};${library_files}")
target_sources(dory_core PRIVATE ${table})
