"""Decides whether an agent should speak in a group chat. It needs no daemon.

gate = Gate(judge=lambda prompt: my_model(prompt.messages))
outcome = gate.decide(Message("Does anyone know the wifi password?", group="club"))
if outcome.action == "send":
    post(outcome.text)
"""

from memwell.gate.counters import Counters, GroupState, StoredCounters, TransientCounters
from memwell.gate.gate import Action, Gate, Outcome
from memwell.gate.gates import Check, screen
from memwell.gate.judge import Judge, JudgeError, Prompt, Verdict
from memwell.gate.message import Message
from memwell.gate.policy import Policy, Profile

__all__ = [
    "Action",
    "Check",
    "Counters",
    "Gate",
    "GroupState",
    "Judge",
    "JudgeError",
    "Message",
    "Outcome",
    "Policy",
    "Profile",
    "Prompt",
    "StoredCounters",
    "TransientCounters",
    "Verdict",
    "screen",
]
