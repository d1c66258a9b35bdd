/* The MySQL client protocol: logging in, and the commands of its text form. */
#pragma once
#include "engine/engine.h"
#include "server/listener.h"

Service mysql_service(Engine *engine);
