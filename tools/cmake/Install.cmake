include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})

# The libraries are beside it in a conda environment, or else where they were at the build.
set_target_properties(spare PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${CMAKE_BUILD_RPATH}")
install(TARGETS spare)
install(DIRECTORY proto/spare/v1 DESTINATION ${share}/spare/proto/spare)
install(DIRECTORY deploy/systemd DESTINATION ${share}/spare)
install(FILES LICENSE DESTINATION ${share}/spare)

foreach(script "bash;bash-completion/completions/spare" "zsh;zsh/site-functions/_spare")
  list(POP_FRONT script shell path)
  install(CODE "
    set(file \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${share}/${path}\")
    execute_process(COMMAND \"$<TARGET_FILE:spare>\" completions ${shell}
                    OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE \"\${file}\" \"\${text}\")")
endforeach()
