# The manual page, the completions, docs/commands.md, the AppArmor profile and the packages.

set(packaging ${CMAKE_CURRENT_LIST_DIR})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The licences of the statically linked libraries require their notices in every copy.
set(static_libraries)
if(MRW_UV_LIBRARY MATCHES "\\.a$")
    list(APPEND static_libraries libuv1)
endif()
if(TARGET mrw_launcher)
    list(APPEND static_libraries musl)
endif()
foreach(library IN LISTS static_libraries)
    install(FILES /usr/share/doc/${library}-dev/copyright TYPE DOC RENAME copyright.${library} OPTIONAL)
endforeach()

# The generator is linked with the commands, so it cannot run when cross-compiling.
if(NOT CMAKE_CROSSCOMPILING)
    file(GLOB sources ${packaging}/generate/*.c)
    add_executable(mrw-generate ${sources})
    target_include_directories(mrw-generate PRIVATE scripts)
    target_link_libraries(mrw-generate PRIVATE mrw_app mrw_core)
    set_target_properties(mrw-generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

    # Generates share/`file` in the build directory. An optional third argument is the input script.
    function(mrw_generate_file format file)
        set(output ${PROJECT_BINARY_DIR}/share/${file})
        get_filename_component(directory ${output} DIRECTORY)
        add_custom_command(OUTPUT ${output}
            COMMAND ${CMAKE_COMMAND} -E make_directory ${directory}
            COMMAND mrw-generate ${format} ${output} ${ARGN}
            DEPENDS mrw-generate ${ARGN} VERBATIM)
        set(generated ${generated} ${output} PARENT_SCOPE)
    endfunction()

    set(generated)
    mrw_generate_file(markdown commands.md)
    mrw_generate_file(man man/man1/mrw.1)
    mrw_generate_file(bash bash-completion/completions/mrw ${packaging}/completions/mrw.bash)
    mrw_generate_file(zsh zsh/site-functions/_mrw ${packaging}/completions/mrw.zsh)
    mrw_generate_file(fish fish/vendor_completions.d/mrw.fish ${packaging}/completions/mrw.fish)
    add_custom_target(manual ALL DEPENDS ${generated})
    foreach(directory man bash-completion zsh fish)
        install(DIRECTORY ${PROJECT_BINARY_DIR}/share/${directory} TYPE DATA)
    endforeach()

    add_custom_target(update-docs VERBATIM
        COMMAND mrw-generate markdown ${PROJECT_SOURCE_DIR}/docs/commands.md)
endif()

include(${packaging}/apparmor.cmake)
include(${packaging}/packages.cmake)
