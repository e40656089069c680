#include "api/listener.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

static struct addrinfo *parse_address(const char *address, GError **error)
{
    const char *colon = strrchr(address, ':');
    g_autofree char *host = colon ? g_strstrip(g_strdelimit(g_strndup(address, colon - address), "[]", ' ')) : nullptr;
    struct addrinfo hints = {AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *parsed;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, 65535, nullptr, nullptr) &&
        getaddrinfo(g_str_equal(host, "localhost") ? "127.0.0.1" : host, colon + 1, &hints, &parsed) == 0)
        return parsed;
    error_set(error, ERROR_INVALID, "cannot listen on \"%s\": give a numeric HOST:PORT, such as 127.0.0.1:7767",
              address);
    return nullptr;
}

static bool has_loopback_host(const struct addrinfo *parsed)
{
    const void *raw = parsed->ai_addr;
    return parsed->ai_family == AF_INET ? ntohl(((const struct sockaddr_in *)raw)->sin_addr.s_addr) >> 24 == 127
                                        : IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)raw)->sin6_addr);
}

bool listener_check_address(const char *address, bool allows_any_host, GError **error)
{
    struct addrinfo *parsed = parse_address(address, error);
    if (!parsed)
        return false;
    bool is_allowed = allows_any_host || has_loopback_host(parsed);
    freeaddrinfo(parsed);
    return is_allowed ||
           error_set(error, ERROR_INVALID,
                     "%s is not a loopback address, and the API has no TLS of its own; to listen there anyway, give "
                     "--listen-anywhere or set listen_anywhere = true",
                     address);
}

int listener_open(const char *address, GError **error)
{
    struct addrinfo *parsed = parse_address(address, error);
    if (!parsed)
        return -1;
    int listener = socket(parsed->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, parsed->ai_addr, parsed->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0) {
        error_set(error, ERROR_UNAVAILABLE, "cannot listen on %s: %s", address, g_strerror(errno));
        if (listener >= 0)
            close(listener);
        listener = -1;
    }
    freeaddrinfo(parsed);
    return listener;
}

char *listener_get_url(int socket)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[INET6_ADDRSTRLEN] = "", port[8] = "";
    getsockname(socket, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    /* Browsers refuse the wildcard address. */
    const char *url_host = g_str_equal(host, "0.0.0.0") ? "127.0.0.1" : g_str_equal(host, "::") ? "::1" : host;
    return g_strdup_printf(strchr(url_host, ':') ? "http://[%s]:%s" : "http://%s:%s", url_host, port);
}
