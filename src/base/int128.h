/* 128-bit integers. They ask for 8-byte alignment only, so they can sit in packed rows. */
#pragma once

typedef __int128 Int128 __attribute__((aligned(8)));
typedef unsigned __int128 UInt128 __attribute__((aligned(8)));

#define INT128_HIGHEST ((Int128)(~(UInt128)0 >> 1))
#define INT128_LOWEST (-INT128_HIGHEST - 1)
