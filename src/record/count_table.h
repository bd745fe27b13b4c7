// count_table.h: the hash table that stubs count in, in memory shared with the tracer.
//
// It is a header, the heads of the chains, and nodes in the order of their making. Nothing is ever
// removed, and two threads that race to add one key get a node each, so no stub ever waits.
#pragma once

#define TABLE_USED 0
#define TABLE_DROPPED 8
#define TABLE_HEADS 64

#define NODE_RETURN_ADDRESS 0
#define NODE_TARGET 8
#define NODE_COUNT 16
#define NODE_NEXT 24
#define NODE_SITE 28
#define NODE_SIZE 32

#ifndef __ASSEMBLER__
#include <stdint.h>

// What the routines are told of it.
struct count_table {
    uint64_t address;
    uint32_t head_mask;
    uint32_t first_node; // an offset in the table
    uint32_t node_bytes; // past which no more are begun
};

struct count_header {
    uint32_t used;    // bytes of nodes
    uint64_t dropped; // passages for which there was no room
};

struct count_node {
    uint64_t return_address, target, count;
    uint32_t next, site;
};
_Static_assert(sizeof(struct count_node) == NODE_SIZE, "the routines have the same layout");
#endif
