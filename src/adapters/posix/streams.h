/* Records the moments at which a stream of stdio fills or empties its buffer. */
#pragma once

#include <stdio.h>

/* The streams of popen have a table of their own, which only such a stream leads to. */
void streams_watch_pipes(FILE *stream);
