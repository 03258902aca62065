/* The challenge with which a client proves that it can write the state directory. Its uid is
 * insufficient, because a confined command has the same uid. */
#pragma once

#include "daemon/server/connection.h"

constexpr int CHALLENGE_PATH_SIZE = sizeof(TEMP_DIRECTORY_NAME "/") + CHALLENGE_DIGITS;

/* Without a proof, fails with `confined` and sets `challenge` to the file that must be created. */
[[nodiscard]] int check_write_proof(struct connection *connection,
                                    char challenge[CHALLENGE_PATH_SIZE], struct error *err);
