/* A set of nodes that have work pending, most recent first. Zero-initialize it. */
#pragma once

#include "graph/network.h"

struct node_stack {
    node_t *nodes; /* may also hold former members, which node_stack_pop skips */
    bool *is_member;
    size_t count, capacity, member_capacity;
};

static inline void node_stack_clear(struct node_stack *stack)
{
    g_free(stack->nodes);
    g_free(stack->is_member);
}

static inline bool node_stack_contains(const struct node_stack *stack, node_t node)
{
    return node < stack->member_capacity && stack->is_member[node];
}

/* Moves a member to the top. */
static inline void node_stack_push(struct node_stack *stack, node_t node)
{
    ARRAY_RESERVE(stack->is_member, stack->member_capacity, node + 1);
    ARRAY_RESERVE(stack->nodes, stack->capacity, stack->count + 1);
    stack->is_member[node] = true;
    stack->nodes[stack->count++] = node;
}

/* Leaves a member where it is. */
static inline void node_stack_add(struct node_stack *stack, node_t node)
{
    if (!node_stack_contains(stack, node))
        node_stack_push(stack, node);
}

static inline void node_stack_remove(struct node_stack *stack, node_t node)
{
    if (node < stack->member_capacity)
        stack->is_member[node] = false;
}

/* Returns NO_NODE if the stack is empty. */
static inline node_t node_stack_pop(struct node_stack *stack)
{
    while (stack->count) {
        node_t node = stack->nodes[--stack->count];
        if (stack->is_member[node]) {
            stack->is_member[node] = false;
            return node;
        }
    }
    return NO_NODE;
}
