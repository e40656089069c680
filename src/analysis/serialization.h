/* The rows of a finished analysis and the trials of a finished comparison as bytes, for storage. A restored one serves
 * rows, look-ups and CSV tables. Its dataset has only ids, titles and labels, so store its JSON result separately. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/comparison.h"

GBytes *analysis_serialize(const struct analysis *analysis);
struct analysis *analysis_deserialize(GBytes *bytes);

GBytes *comparison_serialize(const struct comparison *comparison);
struct comparison *comparison_deserialize(GBytes *bytes);
