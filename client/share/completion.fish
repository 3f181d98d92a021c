complete --command tunectl --arguments '(tunectl --complete (commandline -opc)[2..] (commandline -ct))'
