"""A chat agent with a memory and a gate. Type the chat, one message a line:

    ana: remember the hall opens at nine            a group's message; this one is stored
    ben: does anyone know when the hall opens?
    ana (private): remember my locker is number 12  a private chat; stored for Ana alone
    ana (private): which locker is mine?

It uses the project `chat-example`. Set MEMWELL_HOME to try it apart from your own memory.
"""

import json
import re
import sys
from collections import defaultdict, deque
from functools import partial

from memwell import Client
from memwell.gate import Gate, Message, Policy, Prompt, Verdict

LINE = re.compile(r"(?P<sender>\w+)(?P<private> \(private\))?: *(?P<text>.+)")
# No waits, so that you can type quickly. In a real group, keep the defaults.
POLICY = Policy(names=["Mem"], interval_s=0, throttle_s=0)


def judge(prompt: Prompt) -> Verdict:
    """Stands in for a model, and answers a question with the best memory.

    A real one is `return your_model(prompt.messages)`: the gate reads the JSON that it writes.
    """
    seen = json.loads(prompt.user)
    best = re.search(r"^\w+ \[.*?\] (.+)", seen.get("memory", ""), re.M)
    if best and seen["latest_message"].endswith(("?", "？")):
        return Verdict(speak=True, text=f"As I remember: {best[1]}")
    return Verdict(speak=False, reason="nothing to add")


def recall(memory: Client, message: Message, member: str | None) -> str:
    block = memory.recall_block(message.text, context=message.context, member=member)
    return str(block["text"])


def main() -> None:
    gate = Gate(judge, POLICY)
    chats: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=12))
    with Client("chat-example", name="Mem") as memory:
        for line in sys.stdin:
            if not (said := LINE.fullmatch(line.strip())):
                print("(write NAME: TEXT, or NAME (private): TEXT)")
                continue
            sender, text = said["sender"], said["text"]
            # Everyone reads a reply in the group, so only a private chat recalls for its member.
            member = sender if said["private"] else None
            group = f"private/{member}" if member else "group"
            message = Message(text, group, sender, direct=bool(member), context=list(chats[group]))
            chats[group].append(f"{sender}: {text}")

            if text.lower().startswith("remember "):
                memory.remember(text[len("remember ") :], origin="user", private_to=member)
                print("(stored)")
                continue
            outcome = gate.decide(message, partial(recall, memory, message, member))
            if outcome.action == "send":
                print(f"Mem: {outcome.text}")
                chats[group].append(f"Mem: {outcome.text}")
            else:  # an agent that has tools would act on `handoff` and `tool_task` here
                print(f"({outcome.action}: {outcome.reason})")


if __name__ == "__main__":
    main()
