/* The files and searches of a session, and the records that each one brought. Origins are numbered from 1. */
#pragma once

#include "journal/journal.h"

struct provenance;

struct provenance *provenance_new(struct journal *journal);
void provenance_free(struct provenance *provenance);

/* Copies the name. Returns the origin's number. */
uint32_t provenance_add_origin(struct provenance *provenance, struct origin origin);
uint32_t provenance_count_origins(const struct provenance *provenance);
const struct origin *provenance_get_origin(const struct provenance *provenance, uint32_t number);
void provenance_update_origin(struct provenance *provenance, uint32_t number, enum origin_state state,
                              int64_t hit_count);
uint32_t provenance_count_in_state(const struct provenance *provenance, enum origin_state state);

/* A node that the origin has brought already is ignored. */
void provenance_add_member(struct provenance *provenance, uint32_t number, node_t node);
bool provenance_has_member(const struct provenance *provenance, uint32_t number, node_t node);
/* An array of node_t, in order of arrival and before merges. */
const GArray *provenance_get_members(const struct provenance *provenance, uint32_t number);
