/* What an exported run adds to OTF2's own records, so that reading it back loses nothing. Other
 * tools pass over all of it. Archives outlive a release, so these lists may only grow at the end.
 */
#pragma once

#include "trace/roles.h"

/* Properties of the archive. One that has the first is in this dialect. */
#define DIALECT_RANKS "NACRE::RANKS"
#define DIALECT_ONE_CLOCK "NACRE::ONE_CLOCK"

/* Properties of definitions, and their names. The module, the program and the notes, of which
 * the first location group has all, are texts, and the rest numbers. */
enum dialect_property {
    PROPERTY_MODULE, /* these two are a calling context's */
    PROPERTY_FRAME_KIND,
    PROPERTY_PROGRAM, /* these five a location group's */
    PROPERTY_HELPER,
    PROPERTY_ABSENT,
    PROPERTY_FATE,
    PROPERTY_NOTE,
    PROPERTY_WORKER, /* and these three a location's */
    PROPERTY_CUT,
    PROPERTY_CPU_NS,
    PROPERTY_MAIN, /* these two a location group's */
    PROPERTY_FORKED_BY,
    PROPERTY_COUNT
};

static const char *const dialect_properties[PROPERTY_COUNT] = {
    "NACRE::MODULE", "NACRE::FRAME_KIND", "NACRE::PROGRAM", "NACRE::HELPER",
    "NACRE::ABSENT", "NACRE::FATE",       "NACRE::NOTE",    "NACRE::WORKER",
    "NACRE::CUT",    "NACRE::CPU_NS",     "NACRE::MAIN",    "NACRE::FORKED_BY"};

/* Attributes, by their ids. All are 64-bit numbers. */
enum dialect_attribute {
    ATTRIBUTE_CPU_NS, /* these two are a sample's */
    ATTRIBUTE_SWITCHES,
    ATTRIBUTE_TEAM,         /* of a fork and a team's begin: its number in the process */
    ATTRIBUTE_COMMUNICATOR, /* these three say what a probe found, or an open receive wants */
    ATTRIBUTE_PEER,
    ATTRIBUTE_TAG,
    ATTRIBUTE_SHAPE, /* a non-blocking collective's start has these, with its root as the peer */
    ATTRIBUTE_SENT,
    ATTRIBUTE_RECEIVED,
    ATTRIBUTE_INPUT,   /* a read has to wait for a writer */
    ATTRIBUTE_CONTEXT, /* to which a counter's reading belongs */
    ATTRIBUTE_WEIGHT,  /* of a reading, if it is not 1 */
    ATTRIBUTE_COUNT
};

/* Events that OTF2 lacks are unsigned parameters, with these ids and values. */
enum dialect_event {
    ASIDE_EDGE,         /* of a burst, other than a call's enter */
    ASIDE_VISITS,       /* as which the open call counts */
    ASIDE_PROBE,        /* none */
    ASIDE_LOCK_TIMEOUT, /* the lock */
    ASIDE_MISSED_SENDS, /* how many, here and in the next two */
    ASIDE_MISSED_RECEIVES,
    ASIDE_MISSED_COLLECTIVES,
    ASIDE_NEIGHBOUR,   /* a rank that this one receives from */
    ASIDE_FLAW,        /* its count; the tag says which */
    ASIDE_AWAITS_SEND, /* where a trace is cut: the request, or NONE; the peer is a process */
    ASIDE_AWAITS_RECEIVE,
    ASIDE_AWAITS_COLLECTIVE, /* its place among the location's, plus 1 */
    ASIDE_IDLED,             /* ticks, due to the context; the tag is set inside a region */
    ASIDE_CPUS,      /* a word of the mask of those that the thread may use; the tag says which */
    ASIDE_CORE_WAIT, /* ticks */
    ASIDE_COUNT
};

/* A software-defined event has a group of metrics: itself, and then its members. The name is this,
 * a digit for its form, and one for its operation. */
#define DIALECT_SDE "NACRE::SDE_"

/* By ATTRIBUTE_SHAPE. */
static const enum role dialect_shapes[] = {
    ROLE_NONE, ROLE_NEIGHBOURS, ROLE_BARRIER, ROLE_N_TO_N, ROLE_ONE_TO_N, ROLE_N_TO_ONE, ROLE_SCAN};
