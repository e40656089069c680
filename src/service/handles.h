#pragma once

#include <glib.h>
#include <uv.h>

/* A null-terminated list of libuv handles of any type. */
#define HANDLES(...) ((void *const[]){__VA_ARGS__, nullptr})

static inline void release_handle_owner(uv_handle_t *handle)
{
    g_rc_box_release(handle->data);
}

/* Closes the handles, which are members of `owner`, a g_rc_box. The loop frees it after the last is closed. */
static inline void close_handles(void *owner, void *const *handles)
{
    for (; *handles; handles++) {
        ((uv_handle_t *)*handles)->data = g_rc_box_acquire(owner);
        uv_close(*handles, release_handle_owner);
    }
    g_rc_box_release(owner);
}
