"""The rules that guess a kind. Of those that apply to a text, the first decides.

A rule applies where the text has one of its phrases, or opens with its shape. Commas part phrases,
and `a|b` offers a choice of words. `^` stands for the edge of a sentence, and `;` for a comma.
The tests hold each rule to its example.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

_WORD = re.compile(r"[\u3400-\u9fff^;:]|[^\s\u3400-\u9fff^;:\"`()*?!]+")
_EDGE = re.compile(r"[.!;](?:\s|$)|[\n。！]")
_COMMA = re.compile(r", |[，—]")


class Phrases:
    """Finds many phrases in one pass over a text's words."""

    def __init__(self, lists: Sequence[str]) -> None:
        # Phrases nest word by word. Under the empty word are the lists that have the phrase.
        self._tree: dict[str, Any] = {}
        for number, listed in enumerate(lists):
            for phrase in filter(None, "|".join(map(str.strip, listed.split("|"))).split(",")):
                for words in product(*(choice.split("|") for choice in phrase.split())):
                    node = self._tree
                    for word in _WORD.findall(" ".join(words)):
                        node = node.setdefault(word, {})
                    node.setdefault("", set()).add(number)

    def found_in(self, text: str) -> Iterator[int]:
        """Yields the number of the list for each phrase that a text in lower case has."""
        words = _WORD.findall(f"^ {_COMMA.sub(' ; ', _EDGE.sub(' ^ ', text))} ^")
        words.append(" ")  # which is in no phrase, so that every walk ends
        for end, node in enumerate(map(self._tree.get, words), 1):
            while node:
                if "" in node:
                    yield from node[""]
                node, end = node.get(words[end]), end + 1


class Rule(NamedTuple):
    kind: str
    name: str
    example: str
    phrases: str
    shape: str = ""
    least: int = 1  # how many of its phrases it needs


_TASK = """add|write|update|remove|delete|rename|fix|bump|upgrade|migrate|replace|refactor|move
    |implement|investigate|document|clean|rotate|renew|review|check|ask|send|create|set|drop|split
    |finish|verify|revert|enable|disable|look|figure|follow|get|make|find|backfill|ping|prepare
    |schedule|book|cancel|increase|pin|publish|rewrite|switch|tell|change|extract|reply"""
_FINISHED = """added|implemented|finished|completed|shipped|released|launched|deployed|merged
    |migrated|landed|published|upgraded|rolled|built|wrote|rewrote|refactored|removed|reduced|cut
    |reached|hit|passed"""

FIXED = Rule("milestone", "a fault that was fixed", "It crashed; fixed by saving the state",
    """^ fixed|resolved|solved|patched, i|we|i've|we've|and|which|now fixed|resolved|solved,
    is|are|was|it's|been fixed|resolved|solved, fixed by|it, fix was, root cause was|of,
    no longer crashes|fails|hangs|leaks, corrigé|résolu|behoben|arreglado|corregido|solucionado,
    修复了|已修复|解决了|已解决""")  # fmt: skip

# Wording that says what a text is. It counts in any sentence, and capture keeps only what has it.
PLAIN = (
    Rule("bug", "a fault that is still open", "The login loop is not fixed yet",
        """not|isn't|never|haven't fixed|resolved|solved, not yet|been fixed, hasn't been fixed,
        unfixed, did not fix, still broken|fails|failing|crashes, to reproduce, known|open bug,
        未修复, pas encore corrigé, nicht behoben"""),
    FIXED,
    Rule("decision", "a choice that was made", "We chose Postgres because we need transactions",
        """decided, decision, chose, chosen, opted, picked, agreed, voted, the vote, settled on,
        went|going|go with, sticking|stick|staying with, ruled out, ^ rejected, was|we rejected,
        in favor|favour of, standardized|standardised|standardizing on,
        décidé|choisi|opté|entschieden|beschlossen|decidimos|decidido|elegimos,
        决定|选择了|选用"""),
    Rule("decision", "a course that is set", "We'll keep the old endpoint",
        """we'll|let's use|keep|stay|stick|go|host|store, we will use|keep|stay|not, we won't,
        we're not going|using|adding"""),
    Rule("todo", "something left to do", "The export still needs pagination",
        """still need|needs|have|has to, still needs|missing|haven't, remember to, remind me,
        don't|not forget to, ^ need to, ^ todo,
        ^ reminder|follow-up :, ^ next :|step|up, left|still to do, yet to,
        someone|somebody should|needs|has|must, not implemented|written|done yet,
        not yet implemented|written|done, il faut|reste, penser à, muss|müssen noch,
        nicht vergessen, hay|tengo|tenemos que, 还需要|记得|别忘"""),
    Rule("intent", "a plan or a hope", "We plan to open a second shop",
        """plan|planning|plans|intend|intends|aim|aiming|hope|hoping to, plan|goal|aim|vision is,
        we'd like|love to, we would like, we want to, eventually, someday, long-term,
        long|longer term, down the road|line, next quarter|year, would be nice,
        prévoyons|envisageons|planen|langfristig|planeamos|queremos, 计划|打算|目标"""),
    Rule("preference", "a liking", "She hates emoji in documentation",
        """prefer|prefers|preferred|preference|favourite|favorite, likes|dislikes|hates|loves,
        i like|love|hate|dislike|always|never, i don't like|want, i'd|would rather, can't stand,
        a|big fan of, annoying|annoys, user|he|she wants|asked|expects|insists, doesn't want|like,
        préfère|bevorzuge|bevorzugt|prefiero|prefiere, 喜欢|偏好"""),
    Rule("preference", "a standing request", "From now on, answer in German",
        """from now on, ^ going forward, please don't|do|always|never|stop|keep|use|avoid,
        ^ ask before|first, unless i|asked, when i ask|say, ^ no ; use|don't|i|we|always, 以后"""),
    Rule("milestone", "work that was finished", "Implemented login with GitHub",
        f"""^ {_FINISHED}, we|i|we've|i've|just|finally|successfully|have {_FINISHED}, went live,
        is|are done|complete|finished|live|merged|deployed|shipped|released,
        is|are now live|done|complete|available, terminé|terminée|livré|déployé|abgeschlossen,
        fertig|veröffentlicht|terminado|completado|lanzamos|terminamos,
        完成|上线了|已上线|已发布"""),
)  # fmt: skip

# Wording that only suggests a kind. It counts in the first sentence alone.
LOOSE = (
    Rule("decision", "one thing for another", "We're dropping the tablet layout",
        """switched|switching|adopted|adopting|selected, ended up, went for, we moved to,
        final call, we|we're|are dropping|keeping, we dropped|kept|ditched|considered,
        we're using|moving, we are not, ^ using|keeping|dropping|dropped|staying,
        ^ not adding|using|doing, will stay|remain, we'll do, we will store|host|go,
        ^ rather|instead, won, trade-off|overkill, not worth, is|are|good enough, it is ^,
        deliberately|intentionally, on purpose"""),
    Rule("decision", "a deed with its reason", "We vendored zlib because the system's is old", "",
        r"(?:we (?!can|ha[vd]|need|are|don)|(?:i )?[a-z]{3,}ed )"
        r".*\b(?:because|so that|instead of|rather than)\b"),
    Rule("problem", "being held up", "We can't test payments until the bank answers",
        """we're|are|is|still blocked|stuck|stalled, ^ blocked, blocker|bottleneck, waiting on|for,
        we can't|cannot|lack, we have no, we don't have, no access, held|holding up, slows|slowing,
        ^ can't|cannot, can't|cannot keep|test|ship|deploy, unable|struggling,
        hasn't|haven't responded|replied|approved|sent, limiting|throttling|blocking|costing us,
        bloqué|blockiert|bloqueado|bloqueados, 阻塞|瓶颈"""),
    Rule("problem", "a risk or a burden", "We keep running out of disk",
        """risk|risky|dangerous|fragile, problem is, worry|worries|worried|concern, painful, hard ^,
        hard|difficult to, running out|low, too slow|expensive|long|many|much|big|high,
        close to the, nearly|almost full, tech|technical debt, over budget, behind schedule,
        out of date, not enough, unmaintained|unreliable|outdated|undocumented, longer maintained,
        end of life, nobody, no one, only one person, won't|doesn't scale, point of failure,
        may|might|could miss|lose|slip|break|not, there is|are no,
        keep|keeps changing|hitting|growing, is|been down, risque|risiko|riesgo, 风险"""),
    Rule("intent", "a wish for later", "I'm going to rewrite the scheduler",
        """i want to, going|looking to, thinking about|of, considering, planning a|on|for, we'll,
        we|i will, i'll, we may|might, in future, the|a future, at some point, some day, ^ one day,
        ^ later|once, long run, idea|ambition is, roadmap, ultimately, would be great|good,
        next month|sprint|release, q1|q2|q3|q4"""),
    Rule("todo", "a need", "We need to rotate the certificate",
        f"""we|i need|have to, we|i|^ should|must {_TASK}, needs a, needs to be, ^ must|remaining,
        tomorrow, by monday|tuesday|wednesday|thursday|friday, 需要""",
        r"(?:\S+ ){1,8}?(?:needs? \w+ing\b|ha(?:s|ve) to be \w+ed (?:before|by) )"),
    Rule("preference", "a do or a don't", "Never force-push to main",
        """^ always|never|don't|avoid|stop|use|keep|be|answer|respond|explain|skip|no, me, ^ do not,
        please ^, when you ask|suggest|answer, i want|expect|find|don't, keen|appreciates, bitte,
        ^ toujours|jamais|immer|nie|siempre|nunca, 总是|不要""",
        r"\w+, not \w+$"),
    Rule("fact", "a failure that is meant", "The request times out after 30 seconds",
        """by design, as expected|intended, falls|fall back, times|time out after, fails the build,
        fails if|fast|closed, to avoid|prevent, is|are retried, was|were caused by, an error when,
        returns|return 400|401|403|404|409|422|429, bug tracker|reports, regression suite|tests"""),
    Rule("pattern", "a convention", "By convention, tests are named after their module",
        """convention|conventions|conventional|idiom|pattern|naming, the usual|standard way,
        as a rule, the way we, in this repo|codebase,
        are named|prefixed|wrapped|suffixed|written|defined|passed,
        we always|never|wrap|name|put|mock|validate, is|are|should|must always,
        should|must|and never, ; use, so never|always, must not|be|stay, go|goes in|into|under,
        next to, beside|alongside, follows|inherit, follow the|a, passed down, ^ wrap|register,
        snake_case|camelcase|kebab-case|pascalcase, konvention|convención, 约定|规范|统一"""),
    Rule("pattern", "a recipe", "To add a migration, copy the last",
        f"""^ to {_TASK}|run|deploy|release|debug|build|test|start, ^ how to, ^ make sure, ^ adding,
        ^ when|whenever adding|writing|creating|changing|you, whenever you, always ^,
        in|for|before|after every, before each|pushing|committing|merging""",
        r"(?:run|start|restart|build|install|deploy) [^.]*? (?:with|via|before) |set \S+="
        r"|(?:\w+ )(?:an?|the) .* whenever "),
    Rule("todo", "an order", "Add an index on orders", "",
        # "Review apps are kept" and "Delete requests need a role" have a verb of their own.
        rf"(?:please )?(?:{''.join(_TASK.split())}) (?:(?:the|an?|whether|why|if) "
        r"|(?!(?:\S+ ){0,2}(?:is|are|has|have|needs?|go|goes|lives?|runs?|takes?|must) ))"),
    Rule("milestone", "a goal that was reached", "Version 2 is out",
        """shipped|launched|landed|finished|completed|reached|finally, signed off, rolled out,
        was|were|been deployed|migrated|published|implemented|upgraded|added|removed|released,
        merged, now pass|passes|works|supports|corrected|above, is|are now in|on|at,
        pass|passes|works now, is out ^, is gone, went smoothly, down to|from, ^ tracked|traced"""),
    Rule("architecture", "how the parts fit", "The app is split into a core and adapters",
        """architecture, consists of, composed of, made up of,
        is|are split|divided|layered|organised,
        microservices|monolith|event-driven|hexagonal|cqrs|mvvm|mvc, event sourcing, layer|layers,
        source of truth, stages|stateless, architektur|arquitectura, besteht aus,
        架构|组成|分为"""),
    Rule("pattern", "what holds for all of a sort", "Every endpoint validates its body first",
        "^ every, ^ tous|toutes|chaque|alle|jede|todos|cada, 所有|每个"),
    Rule("bug", "a breakdown", "The app crashes on rotation",
        """^ bug, a|one bug|regression, crashes|crashing|segfault|segfaults|panics|hangs|freezes,
        deadlock|deadlocks|leaks, memory leak, race condition, infinite loop, times|time out, fails,
        fail to, breaks on|when|if, is|are|been|keeps failing|broken|flaky|unresponsive, throws,
        a|returns 500|502, does|returns|finds nothing,
        doesn't|don't|isn't|not|stopped work|working|load|arrive, never arrive|arrives|loads,
        plante|échoue|stürzt|falla, fonctionne|marche pas, funktioniert nicht, no funciona,
        崩溃|报错|闪退|卡死|泄漏|乱码|白屏""",
        r"(?:\S+ ){0,12}?\w+(?:error|exception)\b"),
    Rule("bug", "a wrong result", "Dates show one day early",
        """is|are|the wrong|incorrect|corrupted|garbled, wrongly|incorrectly|silently, twice,
        off-by-one, off by, day|hour early|late|off, rejects valid, loses|ignores|corrupts,
        drops the, nan, overflows|overlaps|flickers|disappears, blank page|screen, even though|when,
        gets stuck, cut off, logged out"""),
    Rule("architecture", "how data moves", "Orders publishes events and billing consumes them",
        """talks|talk to, communicate|communicates, sits|sit, in front of, built on|around, fronts,
        published to,
        publishes|subscribes|subscribe|consumes|consume|forwards|proxies|emits|enqueues|polls|streams,
        flows|flow|goes|travels from|through, go|passes through, reads|read from, backed|fed by,
        writes|write to|results, routes to, delegates|exposes, land|lands in,
        its own schema|database|cluster, a separate service|process, served by|from, on top,
        responsible for, communique|kommuniziert|comunica, 通信|调用"""),
    Rule("note", "a remark", "Talked to Ann about the offsite",
        """^ met|talked|spoke|chatted|spent|read|looked|watched|had|saw|discussed|see|maybe|hmm|fyi,
        ^ paired, note to self, interesting|curious|wonder|wondering, not sure, worth reading|a,
        mentioned, seems|seemed|feels|felt|apparently, meeting|standup|retro|demo notes|was|went,
        nice|neat, was fun|good|great|useful, thoughts|ideas|blog|podcast|article"""),
    Rule("milestone", "something that was done", "Tagged the first beta", "^ got",
        r"[a-z]{3,}ed (?:the|an?|all|our|up|out|\d+) "),
    Rule("todo", "an order with any verb", "Water the plants", "",
        r"(?!(?:for|from|with|after|before|when|once|until|since|only|both|all|not|and|but|over"
        r"|under|inside|per|today|about|made|took|gave|left|lost|sent|put) )"
        r"[a-z-]{3,}(?<!ing)(?<!ly)(?<![sd]) (?:the|an?) "),
    # One of these words means little, but several tell what a text is about.
    Rule("bug", "signs of misbehaviour", "The modal stays open after you press Escape",
        """doesn't|isn't|aren't|won't|not|never, when|after|until|if, twice|duplicate|duplicates,
        stays|skips|drops|resets|reset|jumps|spins|grows|breaks|covers|hides|leaves|shows|fail|crash,
        stale|empty|missing|blank|orphaned|lost|stuck|broken|wrong|undefined|forever|negative,
        sometimes|randomly|intermittently, button|modal|dropdown|tooltip|spinner|screen|scrolling,
        safari|firefox|chrome""", least=2),
    Rule("bug", "something that does not happen", "Logout doesn't clear the cookie", "",
        r"(?!(?:we|i|you|he|she|they|the user) )(?:\S+ ){1,5}?"
        r"(?:(?:doesn't|don't|won't) (?!have|need|support|use)|(?:isn't|aren't) \w+ed )"),
    Rule("architecture", "several parts of a system", "A scheduler feeds the queue of the workers",
        """service|services|gateway|queue|worker|workers|frontend|backend|broker|bus|proxy|daemon,
        pipeline|modules|components|replica|replicas|core|adapters|sidecar|balancer|cdn|scheduler,
        kafka|rabbitmq|sqs|grpc|websocket|lambda|nginx|redis|s3|bucket|cache|api|database|server|ui,
        processes|plugins|events|clients|controllers|primary|separate|shared|central|behind|via,
        client|queues|frontends|cluster|ipc|process|state|routes|syncs|share|sends|through|into""",
        least=3),
    Rule("pattern", "what holds for each", "Each feature gets its own folder", "^ each"),
    Rule("pattern", "how code is written", "Handlers should return a result",
        """^ all|new, should|must|always|never|directly, rather than, return|override|extend,
        handler|handlers|hooks|functions|methods|classes|views|constants|tests|migrations|endpoints,
        fixtures|imports|errors|names|helper|decorator|constructor|prefix|docstring""", least=2),
    Rule("fact", "a statement", "Priya owns the billing service",
        """is|are|was|were|has|have|use|uses|can|run|last|go|live|expire|take|cost|need|include,
        est|sont|ist|sind|es|son|está, 是|在|为|用|有""",
        r"(?:the|our|we|le|la|les|der|die|das|el|los|[a-z]{3,}s) \S+ \S"
        r"|.*?(?:\S [a-z]{2,}[^\Wsu']s \S| \d)"),
)  # fmt: skip
