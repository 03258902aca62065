/* Finds the project settings that were created or modified while an agent ran. */
#pragma once

#include <time.h>

#include "hosts/agent/launch.h"

struct settings_snapshot {
    struct string_list versions; /* parallel to the launch's `project_settings` */
    struct timespec time;
};

#define AUTO_SETTINGS_SNAPSHOT CLEANUP(settings_snapshot_clear)
void settings_snapshot_clear(struct settings_snapshot *snapshot);

void settings_snapshot_init(struct settings_snapshot *snapshot, const struct agent_launch *launch);
/* Appends a notice to `launch` for each file that has changed since `snapshot`. */
void settings_report_changes(const struct settings_snapshot *snapshot, struct agent_launch *launch);
