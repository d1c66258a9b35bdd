/* The MySQL client protocol: logging in, and the commands of its text form. */
#pragma once
#include "server/listener.h"
#include "server/site.h"

Service mysql_service(Site *site);
