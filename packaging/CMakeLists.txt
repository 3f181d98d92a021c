install(TARGETS tunectl tune-engine tune-runner tune-server tune-worker)
