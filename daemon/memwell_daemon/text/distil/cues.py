"""The wording by which a statement shows what it is, and whether it will last."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Spaces in the pattern are literal, and line breaks are only layout."""
    return re.compile(re.sub(r"\n {4}", "", pattern), re.I)


INJECTED = re.compile(r"<memwell(?=[\s>]|\Z).*?(?:</memwell\s*>|\Z)", re.S | re.I)
# An agent may copy a line of a brief or a search without its fence.
LISTED = re.compile(r"^\W{0,8}[a-z2-7]{13} \[[\w-]+(?:, [^\n]*?)?\] .*\n?", re.M)
CHATTER = _words(
    r"""\W*(?:(?:ok|okay|k|kk|thanks|thank you|thx|ty|continue|go on|go ahead|proceed|got it|cool
    |great|nice|perfect|please|sounds good|lgtm|hmm+|you're welcome|no problem)\b\W*){0,4}"""
)
NOT_PROSE = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|<([a-z]{1,20}[-_][a-z_-]{1,30}|thinking)>.*?(?:</\1>|\Z)",
    re.S,
)
LOG_LINE = re.compile(
    r"""\s*+(?:[>$|{}@+●✕⎿]|\#+\ |//|at\ \S+\ ?\(|File\ "|Traceback|E\ \ |npm\ (?:ERR|WARN)
    |[\w./-]+:\d+:|\[?(?:ERROR|WARN|INFO|DEBUG|FAIL|PASS)
    |\[?\d[\d:/T.,Z\ -]{7,30}\]?\ ?\[?(?:ERROR|WARN|INFO|DEBUG)
    |[\w.]*(?:Error|Exception):|(?:error|warning|fatal|panic)[:\[])""",
    re.X,
)
BULLET = re.compile(r"^\s*(?:[-*•✓✅]|\d{1,2}[.)])\s+(?:\[x\] )?")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+|(?<=[。！？])")
OPENER = _words(
    r"""^(?:(?:ok|okay|yes|yeah|yep|sure|great|good|perfect|thanks|alright|right|so|also|and|but|oh
    |well|actually|btw|by the way|fyi|heads up|got it|understood|done|cool|nice|hmm|anyway
    |wait|one more thing|good news|sounds good|agreed|again|(?:as|like) i said(?: before)?
    |i(?:'ve| have)? (?:already )?told you(?: already| before| twice)?)(?:[,:!]| [-—–])? )+"""
)
QUESTION = _words(
    r"""[?？吗]\W{0,3}$|^(?:why|how|what|which|where|who|(?:can|could|would|should|shall|do|did|does)
     (?:you|we|i|it|the)|is (?:it|there|the|this|that))\b"""
)
UNSURE = _words(
    r"""^(?:if(?! .{1,60}, (?:always|never) )|unless|suppose|imagine|assuming|say|in case|once
    |either|option)\b|\b(?:maybe|perhaps
    |might|probably|possibly|could|(?<!i )would(?! rather)|not sure|wonder\w*|i think|i guess|seems?
    |something like|whether|what if|for example|hypothetical\w*|undecided
    |(?:have|has|did|is|are)(?:n't| not)(?: yet)? (?:decide|cho|agree|settle|pick|finish|merge)\w*
    |should (?:now|fix|work|be fixed)|let me know|if you)\b|如果|也许|可能"""
)
AN_ERRAND = _words(r"^(?:pretend|draft|write|remind me (?:what|how|why|where)|tell)\b")
NARRATION = _words(
    r"""^(?:now,? |first,? |next,? |then,? )?(?:let me|let's|let us|i'll|i will|i'm|i am|i need
    |i still|i should|i want|i can|i see|i have to|looking|checking|running|reading|searching
    |trying|here|you|feel free|sorry|i apologi[sz]e|please|make sure|remember)\b
    |^(?:让我|我来|我先|我将)"""
)
FOR_NOW = _words(
    r"""\b(?:this time|for now|right now|just yet|here|for this(?! repo| project| codebase)
    |this session|never mind|temp|temporary|quick|picked up|talk about|keep going
    |to (?:test|check|see|try|debug)|the other|that one|this one|recommend|suggest)\b"""
)
LASTING = _words(
    r"""\b(?:from now on|going forward|in (?:the )?future|prefer\w*|(?:i'd|would) rather|whenever
    |every time|by default|in this (?:repo|project|codebase)|anywhere|a fan of|can't stand
    |(?:always|never) (?:want|use|like)|(?:please|you|should|must) (?:always|never))\b"""
)
ASKED_TO_KEEP = _words(r"^(?:please )?(?:remember|keep in mind|for the record)(?: that|[:,]) ")
QUOTATION = re.compile(r'["“][^"“”]{20,400}["”]')
OUR_CHOICE = _words(
    r"""\b(?:we|i|let's(?! do th)|team|going with|go with|stick\w*|wir|nous|on a|\w+mos)\b
    |^(?:\w+ )?(?:decision:|decided\b)|[\u3400-\u9fff]"""
)
A_CHORE = _words(r"(?:add|delete|remove|show|fix|write|run|commit|update|skip|\w+ comment)\b")
OWN_CHOICE = _words(r"^(?:i|we|decision|decided|chose|switched|went|going|using|kept|opted)\b")
TASTE = _words(
    r"""\b(?:i|user) (?:really )?(?:likes?|loves?|hates?|dislikes?|(?:don't|doesn't) (?:like|want))
     (?!the |this|that|it\b|your? |to |how |what )|\buser (?:wants|expects)
    |préf|prefi|bevorzug|喜欢|偏好|以后"""
)
DEFERRED = _words(
    r"""\b(?:we|i)(?:'ll| will)?(?: also| still)? (?:need to|have to|should|must) .{1,200}\b(?:later
    |tomorrow|at some point|eventually|next (?:week|sprint)
    |before (?:the |we )?(?:release|launch|ship))
    |^(?:at some point|later on|tomorrow|next (?:week|sprint)),? (?:we|i)(?:'ll| will)?
     (?:need to|have to|should|must)\b|^note for later\b|^follow up (?:with|on)\b"""
)
CHOICE = _words(
    r"""(?:we|i)(?:'re|'ve| are| have)? (?:switch|mov|us|keep|dropp|adopt)(?:ed|ing|e)?\b"""
)
PROPOSAL = _words(r"let's (?:do|switch to|move to|drop|adopt) .{1,80}(?:because|since|instead|, )")
REASON = _words(r"\b(?:decided|chose|because|since)\b")
WEIGHED = _words(r"\b(?:agreed|settled|opted|decision|instead of|rather than|over|so that)\b")
PASSING = _words(
    r"""^(?:the |all |\d+ |some |two |one )*(?:tests?|build|command|lint\w*|checks?|output|run)
     (?:is |are |still |now )*(?:fail|pass|green|broken|complete|finish)
    |^(?:i(?:'ve| have)? )?(?:got|hit|passed|finished (?:my|(?:read|look|review|check|explor)ing)
    |(?:open|read|check|view|search|list|edit|review|inspect|install|examin|analyz)ed)\b
    |^(?:my|returns|throws|raises) |\btypos?\b|\byou(?:'re| are| were| did)\b
    |\b\d+ (?:lines|files)\b|\b(?:merge conflicts?|rebase|unused imports?|syntax error)\b
    |\b(?:a (?:different|new)|another|the same) (?:one|error)\b|\bi'll\b|\bhere\b"""
)
LEANS_ON_CONTEXT = _words(
    r"""^(?:it|its|that(?!(?:'s| is) (?:wrong|not \w+)[,:] )|they|these|those|both|same|which
    |this (?!repo|project|codebase))\b
    |^(?:\S+ ){1,4}?(?:it|that|this|them|those|these)
    (?: (?:instead|now|again|one|way|up|by|in|to|for|later|too|because)\b|\W*$)
    |\b(?:option|approach|plan) (?:\d|[abc]\b|one|two)|\b(?:above|below)\W*$|:$
    |\b(?:keep|leave|use|drop|remove) (?:it|that|this|them)\b(?! \w)
    |\bthe (?:first|second|third|last|other|latter|former) (?:one|option|approach)"""
)
CONTINUES = _words(
    r"""^(?:because|since|the reason|reason:|(?:the )?(?:root )?cause|that way|this way|otherwise
    |(?:it|they)(?:'s|'re| is| are| was| has| have| \w+s| only| never| doesn't| don't)\b
    |(?:this|that) (?:avoids|keeps|means|lets|happens|saves|gives|prevents|was caused)|因为)"""
)
FIX = _words(r"^(?:(?:i|we)(?:'ve| have)? )?(?:fixed|resolved|solved|patched)\b|^(?:the )?fix\b")
MARKED = _words(
    r"""\b(?:prefer|decided|decision|todo|fixme|from now on|going forward|must|chose)\b
    |^(?:please )?(?:always|never) (?!the |been |seen |heard )
    |\buse \S+,? (?:not|instead of) """
)
NAME = re.compile(r"(?<=\w )(?!I\b)[A-Z]\w|\d\.\d|\w_\w|[\u3400-\u9fff]")
JOKE = _words(r"\b(?:haha+|lol|lmao|jk|just kidding)\b|\.\.\.$")
SOMEONE_ELSE = _words(
    r"""^(?:he|she|they|the (?!team|client|customer|user|board|group|plan|decision)\w+)
     (?:has |have |had )?(?:decided|chose|voted|agreed|opted|picked)\b"""
)
HEARSAY = _words(
    r"""^(?!(?:i|we|you|as|like|no|always|never)\b)(?:[\w'-]+ ){1,4}
    (?:said|says|claims|claimed|thinks|told (?:me|us)) (?:that )?(?:i|we|you|to|always|never)\b
    |^according to\b"""
)
CONTENT = re.compile(r"[\u3400-\u9fff]{2}|[^\W\d][\w.+#/-]*")
VAGUE = frozenset(
    """a an the i we ve ll s t m re it is are was be been has have to of in on for with and now all
    that this still there not no do don doesn isn my our so just again everything something thing
    things stuff issue issues problem bug bugs error errors fix fixed done work works working change
    changes task code file path broken wrong found decided go going went let need finished completed
    complete implementation successfully resolved up one few some a an at by from as or but if
    out then than you your me them they he she its use used get same whole only half more two three
    first second last other earlier later today tomorrow rather want should think whatever see look
    d myself mind here very really also please about into up down can will files item
    line lines""".split()  # noqa: SIM905
)
