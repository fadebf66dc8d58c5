"""With this folder on PYTHONPATH, a hook does not give up on a machine that is busy."""

from memwell import hook

hook.PATIENCE_S = hook.SHORT_PATIENCE_S = 60
