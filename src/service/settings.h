/* The operator's contact address, secrets and language model. Any thread may call it.
 *
 * A value entered through the API is stored in a file of mode 0600 and has precedence. For a secret, the systemd
 * credential of its name follows, then SPOOR_SECRET_<NAME> in the environment, then the configuration file. */
#pragma once

#include "base/json.h"

struct settings;

/* `path` may be nullptr if no values are entered. */
[[nodiscard]] struct settings *settings_open(const char *path, GError **error);
void settings_close(struct settings *settings);
/* `configured_secrets` is an object of secrets by name, or nullptr. `llm` has any of url, model and key.
 * Also reads the credentials and the environment.
 * Returns whether any secret changed. */
bool settings_configure(struct settings *settings, const char *contact, const json_t *configured_secrets,
                        const json_t *llm);

/* These return a copy or nullptr. `data` is the settings, as struct fetcher_options passes them. */
char *settings_get_contact(void *data);
char *settings_get_secret(void *data, const char *name);

/* The URL of the language model's server, as a copy, or nullptr. */
char *settings_get_llm_url(struct settings *settings);
/* Adds the default url and model to an llm judge, so that a later change of the settings cannot redirect a session's
 * texts. Leaves any other value unchanged. */
void settings_complete_judge(struct settings *settings, json_t *judge);
/* The same for a session request's "embeddings", which may be true. */
void settings_complete_embeddings(struct settings *settings, json_t *request);

/* The Settings of the API. */
json_t *settings_describe(struct settings *settings);
/* `patch` is a validated body of PATCH /settings. */
[[nodiscard]] bool settings_apply_patch(struct settings *settings, const json_t *patch, GError **error);

[[nodiscard]] bool check_contact_address(const char *contact, GError **error);
[[nodiscard]] bool check_llm_url(const char *url, GError **error);
