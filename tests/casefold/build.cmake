# The case-insensitive FUSE file system for tests/cli/case-insensitive.sh, which is skipped without libfuse.

pkg_check_modules(fuse QUIET IMPORTED_TARGET fuse3)
if(fuse_FOUND)
    mrw_add_test_program(${CMAKE_CURRENT_LIST_DIR}/casefold-fs.c PkgConfig::fuse)
endif()
