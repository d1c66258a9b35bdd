/* The server's figures, in Prometheus's text format. */
#include "base/arena.h"
#include "base/text.h"
#include "engine/figures.h"
#include "engine/monitor/series.h"
#include "server/http/handlers.h"
#include "server/http/route.h"
#include "server/site.h"

#include <ctype.h>
#include <inttypes.h>
#include <stddef.h>

/* Returns the name by which Prometheus knows it. */
static const char *begin_family(Text *text, const char *name, FigureKind kind, const char *help) {
    static const struct {
        const char *ending;
        const char *type;
    } kinds[] = {[FIGURE_LEVEL] = {"", "gauge"},
                 [FIGURE_TOTAL] = {"_total", "counter"},
                 [FIGURE_SECONDS] = {"_seconds", "gauge"},
                 [FIGURE_HISTOGRAM] = {"", "histogram"}};
    const char *whole =
        arena_printf(text->arena, "dory_%c%s%s", tolower(name[0]), name + 1, kinds[kind].ending);
    text_printf(text, "# HELP %s %s\n# TYPE %s %s\n", whole, help, whole, kinds[kind].type);
    return whole;
}

static void append_label(Text *labels, const char *name, const char *value) {
    if (value == NULL) {
        return;
    }
    text_printf(labels, "%c%s=\"", labels->length == 0 ? '{' : ',', name);
    for (; *value != '\0'; value++) {
        if (*value == '\n') {
            text_append(labels, "\\n");
        } else {
            text_printf(labels, "%s%c", *value == '"' || *value == '\\' ? "\\" : "", *value);
        }
    }
    text_append(labels, "\"");
}

static void append_series(Text *text, const Series *series) {
    const char *name = begin_family(text, series->name, series->kind, series->help);
    LIST_EACH (sample, &series->samples) {
        Text labels = {.arena = text->arena};
        append_label(&labels, "database", sample->database);
        /* Prometheus has `job` for itself. */
        append_label(&labels, "name", sample->job);
        append_label(&labels, "le", sample->bound);
        text_printf(text, "%s%s%s%s %.16g\n", name, sample->suffix != NULL ? sample->suffix : "",
                    text_string(&labels), labels.length > 0 ? "}" : "", sample->value);
    }
}

const char *report_metrics(Request *request) {
    Text text = {.arena = request->arena};
    Figures figures = engine_figures(request->site->engine, request->arena);
    LIST_EACH (figure, &figures) {
        const char *name = begin_family(&text, figure->name, figure->kind, figure->help);
        text_printf(&text, "%s %" PRIu64 "\n", name, figure->value);
    }
    SeriesList all = session_series(request->session, request->arena);
    LIST_EACH (series, &all) {
        append_series(&text, series);
    }
    return text_string(&text);
}
