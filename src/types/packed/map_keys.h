/* Keeps the keys of a MAP distinct. */
#pragma once
#include "types/packed/items.h"
#include "types/type.h"

#include <stddef.h>

/* For the MAP that runs from `start` to the end of the packer. Of equal keys the last stays. */
void map_drop_repeated_keys(Packer *packer, Type type, size_t start);
