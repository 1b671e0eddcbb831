/* The machine to monitor: how it is reached, and what its agent says about it. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_LIVE_ERROR (ppw_live_error_quark())
GQuark ppw_live_error_quark(void);

/* Each message is a sentence for the user: the cause, and what to do about it. */
enum ppw_live_error {
    PPW_LIVE_ERROR_SETTINGS,     /* they are wrong in themselves */
    PPW_LIVE_ERROR_NO_TOOL,      /* ssh or adb is not installed here */
    PPW_LIVE_ERROR_UNKNOWN_HOST, /* the name does not resolve */
    PPW_LIVE_ERROR_UNREACHABLE,  /* refused, timed out or without a route */
    PPW_LIVE_ERROR_PASSWORD,     /* a password or passphrase is needed, or was wrong */
    PPW_LIVE_ERROR_KEY,          /* the key cannot be read, or the server does not take it */
    PPW_LIVE_ERROR_NEW_HOST_KEY, /* see ppw_live_error_fingerprint() */
    PPW_LIVE_ERROR_CHANGED_HOST_KEY,
    PPW_LIVE_ERROR_DEVICE,   /* adb has none, several, or one that is not ready */
    PPW_LIVE_ERROR_NO_AGENT, /* it is not at that path */
    PPW_LIVE_ERROR_VERSION,  /* it speaks another version of the protocol */
    PPW_LIVE_ERROR_PROTOCOL, /* what came is not the protocol */
    PPW_LIVE_ERROR_LOST,     /* the connection ended */
    PPW_LIVE_ERROR_AGENT,    /* the agent could not do what was asked */
};

bool ppw_live_fail(GError **error, enum ppw_live_error code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Of a PPW_LIVE_ERROR_NEW_HOST_KEY, for g_free(): "SHA256:...". Else NULL. */
char *ppw_live_error_fingerprint(const GError *error);

enum ppw_transport {
    PPW_TRANSPORT_LOCAL,
    PPW_TRANSPORT_SSH,
    PPW_TRANSPORT_ADB,
};

/* "local", "ssh", "adb", NULL. */
extern const char *const ppw_transport_names[];

/* It owns its strings. NULL, "" and 0 stand for the defaults. */
struct ppw_address {
    enum ppw_transport transport;
    char *host;       /* of the SSH or ADB server */
    uint32_t port;    /* likewise */
    char *user, *key; /* for SSH; the key is a file */
    char *ssh_config; /* a file in place of ~/.ssh/config */
    char *device;     /* for ADB: its serial number, where there are several */
    char *agent;      /* its path on that machine */
};

void ppw_address_copy(struct ppw_address *to, const struct ppw_address *from);
void ppw_address_clear(struct ppw_address *machine);
bool ppw_address_check(const struct ppw_address *machine, GError **error);
/* "local", or the address. For g_free(). */
char *ppw_address_name(const struct ppw_address *machine);

/* What is never saved. */
struct ppw_credentials {
    const char *password; /* or the key's passphrase, or NULL */
    /* The fingerprint of a host key that the user accepts, if the host has none on record. */
    const char *host_key;
};

/* A counter or a probe that a machine knows. */
struct ppw_offer {
    char *name, *description;
    char *problem;   /* why it cannot be had there, or NULL */
    bool is_virtual; /* of a counter: energy, temperature or memory, which formulas call virtN */
};

struct ppw_description {
    char *host, *system, *architecture, *cpu, *agent_version;
    uint32_t cpu_count;
    uint32_t hardware_counters; /* registers a CPU; 0 for none, or not known */
    /* Of struct ppw_offer. An event's sub-events, "EVENT:SUB", stand side by side. */
    GArray *counters, *probes;
};
