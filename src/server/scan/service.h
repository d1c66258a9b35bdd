/* Doris's scan service, by which its connectors read the splits that `_query_plan` has offered. */
#pragma once
#include "server/listener.h"
#include "server/site.h"

#define SCANS_LACK_TLS "This server requires TLS, which scans lack: read over JDBC"

/* Answers Thrift calls until the peer leaves, errs or stays silent. */
void scan_serve(const Site *site, Peer *peer);
