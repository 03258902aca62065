/* System calls that are newer than the headers and the libseccomp that mrw may be built with. From
 * number 424 on, every ABI has the same numbers. */
#pragma once

constexpr int NR_FCHMODAT2 = 452;
constexpr int NR_SETXATTRAT = 463;
constexpr int NR_REMOVEXATTRAT = 466;
constexpr int NR_OPEN_TREE_ATTR = 467;
constexpr int NR_FILE_SETATTR = 469;
