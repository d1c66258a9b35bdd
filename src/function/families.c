#include "function/families.h"

#include <stddef.h>

const FunctionFamily function_families[] = {
    {"Numbers", arithmetic_functions},
    {"Numbers", math_functions},
    {"Numbers", rounding_functions},
    {"Text", substring_functions},
    {"Text", string_functions},
    {"Text", string_search_functions},
    {"Text", string_split_functions},
    {"Patterns", like_functions},
    {"Patterns", regexp_functions},
    {"Encodings and hashes", encoding_functions},
    {"Encodings and hashes", digest_functions},
    {"Dates and times", date_part_functions},
    {"Dates and times", date_arithmetic_functions},
    {"Dates and times", clock_functions},
    {"Arrays", array_functions},
    {"Arrays", array_search_functions},
    {"Arrays", array_set_functions},
    {"Arrays", array_number_functions},
    {"Arrays", array_mask_functions},
    {"Maps and structs", map_functions},
    {"Maps and structs", struct_functions},
    {"Bitmaps and sketches", sketch_functions},
    {"The session", system_functions},
    {NULL, NULL},
};
