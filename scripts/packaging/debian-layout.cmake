# CPack runs this on the staged tree. It moves files to the paths that Debian policy requires.
if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/mrw/LICENSE ${share}/doc/mrw/copyright)
file(COPY_FILE ${share}/doc/mrw/docs/CHANGELOG.md ${share}/doc/mrw/changelog)
execute_process(COMMAND gzip -9n ${share}/man/man1/mrw.1 ${share}/doc/mrw/changelog
    COMMAND_ERROR_IS_FATAL ANY)
