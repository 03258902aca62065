/* How libmrwfence reports failure.
 *
 * A call that can fail returns -1 (or NULL) and takes `mrw_error **error` last. On failure, unless
 * `error` is NULL, `*error` receives an object to free with mrw_error_free(). On success, `*error`
 * is not modified. */
#ifndef MRW_ERROR_H
#define MRW_ERROR_H

#ifdef __cplusplus
#define MRW_API extern "C" __attribute__((visibility("default")))
#else
#define MRW_API __attribute__((visibility("default")))
#endif

/* Values are stable: later versions only append codes. */
typedef enum mrw_code {
    MRW_OK,
    MRW_E_NOT_ABSOLUTE,
    MRW_E_UNSUPPORTED_PATH,
    MRW_E_MISSING,
    MRW_E_NOT_A_DIRECTORY,
    MRW_E_RESERVED,
    MRW_E_EQUALS_PRIMARY,
    MRW_E_PRIMARY_OVERLAP,
    MRW_E_DUPLICATE,
    MRW_E_NESTED,
    MRW_E_TOO_MANY_ROOTS,
    MRW_E_REDIRECTED,
    MRW_E_NOT_FOUND,
    MRW_E_AMBIGUOUS,
    MRW_E_INVALID_ALIAS,
    MRW_E_DENIED,
    MRW_E_CONFINED,
    MRW_E_STORAGE_UNAVAILABLE,
    MRW_E_REGISTRY_CONTENDED,
    MRW_E_SANDBOX_UNAVAILABLE,
    MRW_E_DIALECT_UNRECOGNIZED,
    MRW_E_USAGE,              /* an invalid argument, option or request */
    MRW_E_DAEMON_UNAVAILABLE, /* no response, so the policy is unknown */
    MRW_E_OUTCOME_UNKNOWN,    /* a mutation was sent and its response was lost */
    MRW_E_UNRESPONSIVE,       /* a file system or a lock holder timed out */
    MRW_E_EXISTS,             /* MRW_CREATE_ONLY was set and the file exists */
    MRW_E_STALE,              /* the file's version differs from `if_version` */
    MRW_E_NO_MATCH,           /* the file does not contain `old_text` */
    MRW_E_NOT_A_FILE,
    MRW_E_NOT_TEXT,
    MRW_E_INVALID_FILE, /* a workspace file, ledger or profile cannot be parsed */
    MRW_E_TOO_LARGE,    /* a documented limit is exceeded */
    MRW_E_NO_MEMORY,
    MRW_E_IO,                   /* a system call failed: see mrw_error_errno() */
    MRW_E_REVOCATION_INCOMPLETE /* the change is stored, but a running command keeps access */
} mrw_code;

typedef struct mrw_error mrw_error;

/* Returns a static string, such as "not-found" for MRW_E_NOT_FOUND. */
MRW_API const char *mrw_code_name(mrw_code code);
MRW_API mrw_code mrw_error_code(const mrw_error *error);
/* Returns the errno value that caused the error, or 0. */
MRW_API int mrw_error_errno(const mrw_error *error);

/* The following strings are valid until `error` is freed, and are never NULL. They are UTF-8
 * without control characters, so they are safe to send to a terminal or a model. */

/* Returns a description of the failure. */
MRW_API const char *mrw_error_message(const mrw_error *error);
/* Returns a suggested fix, or "". */
MRW_API const char *mrw_error_hint(const mrw_error *error);
/* Returns the name of the denying rule, such as "read-only-root", for MRW_E_DENIED; else "". */
MRW_API const char *mrw_error_rule(const mrw_error *error);

/* NULL is ignored. */
MRW_API void mrw_error_free(mrw_error *error);

#endif
