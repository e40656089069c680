/* Learns the weights of the edge features, by equation 1 of the paper with margin 1:
 *
 *   lambda |w|^2 + sum over (target t, other o) of (p[o] - p[t] + 1)^2 + sum over pairs of one label of (p[a] - p[b])^2
 *
 * where p is the walk without a pull. The pair sums reduce to moments, and one adjoint solve gives the gradient. */
#pragma once

#include "graph/network.h"

enum strength_form {
    STRENGTH_EXP,    /* exp(w.r) */
    STRENGTH_LINEAR, /* 1 + w.r, with a positive floor */
};

/* A part of the network with its own node indexes. The first `row_count` nodes have links and are solved for; the rest
 * keep their values. */
struct strength_problem {
    enum strength_form form;
    double lambda;
    double precision; /* of the solves */
    uint32_t row_count, node_count, feature_count;
    uint32_t *offsets; /* row u's links are offsets[u] .. offsets[u + 1]; no row is empty */
    uint32_t *ends;    /* of each link */
    float *features;   /* feature_count a link, standardized */
    uint8_t *labels;   /* enum label, of each row */
    double *values;    /* of each node: an initial estimate, then the last solution */
};

/* The strength of a link whose features and weights have the product `sum`, and its derivative by that. */
double strength_evaluate(enum strength_form form, double sum, double *slope);

/* The loss at `weights`, and its gradient, both divided by the number of pairs. O(links) a sweep. */
double strength_compute_loss(struct strength_problem *problem, const double *weights, double *gradient);
/* Improves `weights` by a few steps of L-BFGS. */
void strength_minimize_loss(struct strength_problem *problem, double *weights);
/* The mean strength of the problem's links. */
double strength_get_mean(const struct strength_problem *problem, const double *weights);
