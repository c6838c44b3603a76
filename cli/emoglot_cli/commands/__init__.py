"""One module a command or group. Heavy imports go inside the functions, so `--help` is quick."""
