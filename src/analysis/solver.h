/* The linear solver behind PageRank, hitting and commute times, and harmonic functions. */
#pragma once

#include "analysis/progress.h"
#include "analysis/sparse.h"

/* diagonal[u] x[u] - (Ax)[u] = b[u] at each node u, except that x[u] = 0 where diagonal[u] is 0. The system must
 * describe a walk that is absorbed with probability 1 from every node. */
struct walk_system {
    const struct sparse *links;
    const double *diagonal;
    bool symmetric;   /* allows conjugate gradients; else restarted GCR over Gauss-Seidel sweeps is used */
    double tolerance; /* of the residual, relative to b */
};

/* `vector` holds b on entry, and x on return. */
[[nodiscard]] bool system_solve(const struct walk_system *system, double *vector, struct stage stage, GError **error);

/* Right-hand sides that are solved in blocks. `fill` and `consume` are called once for each, in index order. */
struct right_hand_sides {
    uint32_t count;
    void *data;
    void (*fill)(void *data, uint32_t index, double *b); /* b is all zeros */
    void (*consume)(void *data, uint32_t index, const double *x);
};

[[nodiscard]] bool system_solve_many(const struct walk_system *system, const struct right_hand_sides *sides,
                                     struct stage stage, GError **error);

double vector_dot(const double *left, const double *right, size_t count);
/* to += factor * from */
void vector_add(double *to, double factor, const double *from, size_t count);
void vector_scale(double *vector, double factor, size_t count);
