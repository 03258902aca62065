/* SHA-256 from CommonCrypto, since macOS provides no libcrypto. */
#include "daemon/sha256.h"

#include <CommonCrypto/CommonDigest.h>
#include <stdio.h>

int sha256_load(struct error *)
{
    return 0;
}

/* CC_LONG has 32 bits. The size limits of mrw keep `length` far below that range. */
void sha256_hex(const void *bytes, size_t length, char hex[SHA256_HEX_SIZE])
{
    unsigned char digest[CC_SHA256_DIGEST_LENGTH];

    CC_SHA256(bytes, (CC_LONG)length, digest);
    for (size_t i = 0; i < sizeof(digest); i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
}
