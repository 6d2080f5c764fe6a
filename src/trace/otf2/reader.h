/* Reads another tool's OTF2 archive into a trace. */
#pragma once

#include "trace/model.h"

/* The anchor file that a path names, or that lies in the folder it names; else NULL. */
const char *otf2_find_anchor(const char *path);

void otf2_read(struct trace *trace, const char *anchor);
