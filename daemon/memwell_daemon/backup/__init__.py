"""Backups, exports, merging two stores, and checking one."""
