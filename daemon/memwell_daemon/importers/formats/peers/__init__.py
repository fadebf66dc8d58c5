"""The files of other memory tools."""
