import os
import subprocess
import sys


def test_a_tie_between_languages_falls_the_same_way_in_every_process():
    """Or an import's child process, a reindex and another store would each stem it differently."""
    code = "from memwell_daemon.text.languages import detect; print(detect(['und', 'avec', 'och']))"

    def detected(seed):
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)

    assert {detected(seed).strip() for seed in range(4)} == {"french"}
