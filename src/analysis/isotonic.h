#pragma once

#include <stdint.h>

/* Replaces each y[i] with f(x[i]), where f is the non-decreasing function with the least squared error. A y[i] that is
 * NAN is predicted but not fitted. Returns false, with `y` unchanged, if all are NAN. */
[[nodiscard]] bool isotonic_fit(const double *x, double *y, uint32_t count);
