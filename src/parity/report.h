/* JSON and JUnit XML reports. Both list every result; a declared difference is not a pass. */
#pragma once

#include "parity/suite.h"
#include "json/json.h"

/* Returns nullptr if allocation fails. */
[[nodiscard]] cJSON *suite_to_json(const struct suite *suite);
void suite_to_junit(const struct suite *suite, struct string_buffer *xml);
