/* A line on the terminal that says how a long statement is getting on. A thread of its own draws it
 * on standard error. Every function accepts NULL, which stands for no terminal. */
#pragma once
#include "cli/backend.h"

typedef struct Meter Meter;

Meter *meter_open(const Backend *backend);
void meter_close(Meter *meter);
/* A statement begins. */
void meter_restart(Meter *meter);
/* Erases the line, and keeps it away until one of the other two is called. */
void meter_hide(Meter *meter);
void meter_resume(Meter *meter);
