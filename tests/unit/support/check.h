/* cmocka, with the headers that it needs before it, and an assertion for a Status. */
#pragma once
#include <setjmp.h> // IWYU pragma: keep
#include <stdarg.h> // IWYU pragma: keep
#include <stddef.h> // IWYU pragma: keep
#include <stdint.h> // IWYU pragma: keep

/* cmocka has a fail() too. Tests get ours. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h> // IWYU pragma: export

#undef fail
#pragma pop_macro("fail")

#define assert_ok(call) assert_string_equal((call) == OK ? "OK" : status_message(), "OK")
