/* Finds the command's own files, wherever the installation has been moved. */
#pragma once

#include "base/error.h"

/* `name` is relative to the installation's top, and `path` has room for PATH_MAX bytes. */
bool installation_find(const char *name, char *path, struct error *error);
