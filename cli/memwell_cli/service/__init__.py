"""The daemon as a service of the user: under systemd on Linux, and launchd on macOS."""
