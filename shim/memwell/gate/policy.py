"""How forward an agent may be."""

from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from memwell.errors import MemwellError

Profile = Literal["chat", "project", "both"]

DAY_S = 86_400

Enabled = Annotated[bool, Meta(description="Speak without being asked")]
Names = Annotated[list[str], Meta(description="The agent's names and ids in the chat")]
DailyCap = Annotated[int, Meta(description="Most remarks in a group's day", ge=0, le=10**6)]
Interval = Annotated[int, Meta(description="Seconds between remarks", ge=0, le=7 * DAY_S)]
SameTopic = Annotated[int, Meta(description="Seconds before a topic again", ge=0, le=7 * DAY_S)]
Throttle = Annotated[int, Meta(description="Seconds between calls of the judge", ge=0, le=3600)]
JudgeDecides = Annotated[bool, Meta(description="false: only a few cued messages reach it")]
Eagerness = Annotated[float, Meta(description="Multiplies the odds of a cue", ge=0, le=100)]
Odds = Annotated[float, Meta(description="Fixed odds of reaching the judge", ge=0, le=1)]
MindsShare = Annotated[bool, Meta(description="Lower a cue's odds if the agent talks much")]
ReplyChars = Annotated[int, Meta(description="Longest reply", ge=10, le=10_000)]


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are the `chat` profile's. A wait of 0 seconds turns its gate off."""

    enabled: Enabled = True
    names: Names = []
    daily_cap: DailyCap = 30
    interval_s: Interval = 60
    same_topic_s: SameTopic = 0
    throttle_s: Throttle = 10
    judge_decides: JudgeDecides = True
    eagerness: Eagerness = 1.0
    odds: Odds | None = None
    minds_share: MindsShare = True
    reply_chars: ReplyChars = 280

    @classmethod
    def of(cls, profile: Profile = "chat", **chosen: Any) -> Self:
        """Takes a profile's defaults, under whatever is chosen. None chooses nothing."""
        if profile not in _PROFILES:
            message = f"No profile is named {profile!r}."
            raise MemwellError("bad_policy", message, f"Use: {', '.join(_PROFILES)}.")
        given = {name: value for name, value in chosen.items() if value is not None}
        try:
            return msgspec.convert(_PROFILES[profile] | given, cls, strict=False)
        except msgspec.ValidationError as error:
            hint = f"Its fields are: {', '.join(cls.__struct_fields__)}."
            raise MemwellError("bad_policy", f"The gate's policy is bad: {error}.", hint) from None

    def checked(self) -> Self:
        """Returns the policy after checking its values, which a Struct's constructor does not."""
        return self.of(**msgspec.structs.asdict(self))


_PROFILES: dict[Profile, dict[str, Any]] = {
    "chat": {},
    "project": {"enabled": False, "daily_cap": 5, "interval_s": 600, "throttle_s": 40},
    "both": {},
}
