/* What a test cannot show without a server to connect to at each of these addresses. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/config/config.h"
#include "engine/engine.h"
#include "support/check.h"

#include <stddef.h>

static void a_url_is_shown_without_its_password(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"s3://bucket/prefix", "s3://bucket/prefix"},
        {"postgresql://ann@db:5432/dory", "postgresql://ann@db:5432/dory"},
        {"postgresql://ann:p@s/s:?@db:5432/dory", "postgresql://ann:***@db:5432/dory"},
        {"postgresql://db/dory?user=ann&password=a&b",
         "postgresql://db/dory?user=ann&password=***"},
        {"postgresql://ann:a&token=b@db/dory", "postgresql://ann:***=***"},
        {"host=db password = 'a b'", "host=db password=***"},
        {"s3://bucket?endpoint=x&s3.Secret_key=a", "s3://bucket?endpoint=x&s3.Secret_key=***"},
    };
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const ConfigItem *item = config_find(bytes_of("catalog"), arena);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        EngineOptions options = {0};
        assert_ok(config_set(item, cases[index][0], arena, &options));
        assert_string_equal(config_option_text(item, &options, arena), cases[index][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_is_shown_without_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
