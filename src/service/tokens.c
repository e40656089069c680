#include "service/tokens.h"

#include <stdint.h>
#include <unistd.h>

#include "base/files.h"
#include "base/lock.h"

constexpr int TOKEN_MIN_BYTES = 16;

struct tokens {
    pthread_mutex_t file_mutex; /* separate, so that no request waits for a rotation's fsync */
    pthread_mutex_t mutex;
    char *paths[ACCESS_FULL + 1], *values[ACCESS_FULL + 1];
};

char *token_generate(void)
{
    uint8_t bits[32];
    if (getentropy(bits, sizeof bits) != 0)
        g_error("getentropy failed");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bits, sizeof bits);
}

bool tokens_rotate(struct tokens *tokens, enum access access, GError **error)
{
    g_autofree char *token = token_generate(), *line = g_strconcat(token, "\n", nullptr);
    LOCK_GUARD(&tokens->file_mutex);
    if (!file_write_private(tokens->paths[access], line, error))
        return false;
    LOCK_GUARD(&tokens->mutex);
    g_free(tokens->values[access]);
    tokens->values[access] = g_steal_pointer(&token);
    return true;
}

static bool load_token(struct tokens *tokens, enum access access, GError **error)
{
    const char *path = tokens->paths[access];
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return tokens_rotate(tokens, access, error);
    return (tokens->values[access] = file_read_trimmed(path, error)) &&
           (strlen(tokens->values[access]) >= TOKEN_MIN_BYTES ||
            error_set(error, ERROR_INVALID,
                      "the token in %s has fewer than %d characters; delete the file for a new one", path,
                      TOKEN_MIN_BYTES));
}

struct tokens *tokens_open(const char *state_directory, GError **error)
{
    struct tokens *tokens = g_new(struct tokens, 1);
    *tokens = (struct tokens){PTHREAD_MUTEX_INITIALIZER,
                              PTHREAD_MUTEX_INITIALIZER,
                              {[ACCESS_READ] = g_build_filename(state_directory, "read-token", nullptr),
                               [ACCESS_FULL] = g_build_filename(state_directory, "token", nullptr)}};
    if (!load_token(tokens, ACCESS_FULL, error) || !load_token(tokens, ACCESS_READ, error))
        g_clear_pointer(&tokens, tokens_close);
    return tokens;
}

void tokens_close(struct tokens *tokens)
{
    for (int access = 0; access <= ACCESS_FULL; access++) {
        g_free(tokens->paths[access]);
        g_free(tokens->values[access]);
    }
    g_free(tokens);
}

/* Compares in constant time. */
static bool is_equal_secret(const char *secret, const char *token)
{
    size_t length = strlen(secret);
    if (strlen(token) != length)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= secret[i] ^ token[i];
    return !difference;
}

enum access tokens_get_access(struct tokens *tokens, const char *token)
{
    LOCK_GUARD(&tokens->mutex);
    return is_equal_secret(tokens->values[ACCESS_FULL], token)   ? ACCESS_FULL
           : is_equal_secret(tokens->values[ACCESS_READ], token) ? ACCESS_READ
                                                                 : ACCESS_NONE;
}

char *tokens_get_value(struct tokens *tokens, enum access access)
{
    LOCK_GUARD(&tokens->mutex);
    return g_strdup(tokens->values[access]);
}
