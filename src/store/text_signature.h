/* A Bloom filter of the trigrams in a record's ASCII words, ignoring case. It takes a sixth of the record's size, and
 * lets a search skip most records without reading them. Signatures are stored, so the hash must not change. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

/* Defines the SQL function make_signature(text, ...). */
void text_signature_register_function(sqlite3 *handle);

/* The hashes of the trigrams in `text`, as an array of uint32_t. */
GArray *text_signature_hash_trigrams(const char *text);
/* False if some trigram is certainly not in the record. */
bool text_signature_may_contain(const uint8_t *signature, size_t size, const GArray *hashes);
