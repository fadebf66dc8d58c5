"""The code that memories are about: work trees, anchors, definitions and the watcher."""
