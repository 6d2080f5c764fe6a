/* The description of the machine, which is made when it is first asked for. */
#pragma once

#include "papi/library.h"
#include "papi/system_files.h"

#define CPUS_FOLDER "/sys/devices/system/cpu"
#define NODES_FOLDER "/sys/devices/system/node"
#define CPU_FILE(cpu, name) NUMBERED_PATH(CPUS_FOLDER "/cpu", cpu, name)
#define NODE_FILE(node, name) NUMBERED_PATH(NODES_FOLDER "/node", node, name)

/* Unlike PAPI_get_hardware_info, it needs no initialisation. */
const PAPI_hw_info_t *hardware_info(void);

/* Fills in what only the processor can say: its make and model, its TLBs, and the hypervisor. */
void processor_describe(PAPI_hw_info_t *info);
