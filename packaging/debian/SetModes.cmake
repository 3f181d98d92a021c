# Folders would otherwise keep the builder's umask, and carry it to /usr.
execute_process(COMMAND chmod -R a+rX,go-w ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
