/* The tables of scalar functions. Each ends with a row that has no name. */
#pragma once
#include "function/function.h"

extern const FunctionDef arithmetic_functions[];
extern const FunctionDef math_functions[];
extern const FunctionDef rounding_functions[];
extern const FunctionDef substring_functions[];
extern const FunctionDef string_functions[];
extern const FunctionDef string_search_functions[];
extern const FunctionDef encoding_functions[];
extern const FunctionDef digest_functions[];
extern const FunctionDef like_functions[];
extern const FunctionDef regexp_functions[];
extern const FunctionDef date_part_functions[];
extern const FunctionDef date_arithmetic_functions[];
extern const FunctionDef clock_functions[];
extern const FunctionDef system_functions[];

/* All of the above, and then NULL. */
extern const FunctionDef *const function_tables[];
