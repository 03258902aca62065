/* SHA-256 from OpenSSL's libcrypto. */
#include "daemon/sha256.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>

static EVP_MD *algorithm;

int sha256_load(struct error *err)
{
    /* Stored file names must not depend on openssl.cnf, and worker threads may outlive exit(). */
    if (OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr))
        algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    return algorithm ? 0
                     : fail(err, MRW_E_DAEMON_UNAVAILABLE, "cannot fetch SHA-256 from libcrypto");
}

void sha256_hex(const void *bytes, size_t length, char hex[SHA256_HEX_SIZE])
{
    static const char digits[] = "0123456789abcdef";
    unsigned char digest[SHA256_DIGEST_LENGTH];

    /* Only allocation can fail. A wrong digest would select the wrong workspace file, whereas
     * clients restart a daemon that has terminated. */
    if (!EVP_Digest(bytes, length, digest, nullptr, algorithm, nullptr))
        abort();
    for (size_t i = 0; i < sizeof(digest); i++) {
        *hex++ = digits[digest[i] >> 4];
        *hex++ = digits[digest[i] & 15];
    }
    *hex = '\0';
}
