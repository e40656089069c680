/* The OAuth2 client credentials grant: gets access tokens, caches them in memory and renews them. One thread only. */
#pragma once

#include "http/message.h"

struct oauth_client;

/* Sends `request` with `credential` in place of its secret. */
typedef void oauth_send_fn(void *owner, const struct request *request, const char *credential, fetch_done_fn *done,
                           void *data);

struct oauth_client *oauth_client_new(oauth_send_fn *send, void *owner);
/* No request may be outstanding. */
void oauth_client_free(struct oauth_client *client);
/* Sends `request` with an access token for `secret`, which is CLIENT_ID:CLIENT_SECRET. If there is none to be had, the
 * response has not been `sent`, and has the status 401 if the token endpoint rejected the secret. */
void oauth_client_send(struct oauth_client *client, const struct request *request, const char *secret,
                       fetch_done_fn *done, void *data);
