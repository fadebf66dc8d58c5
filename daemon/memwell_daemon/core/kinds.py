"""Guesses a memory's kind from its wording, and gives each kind its importance and lifetime."""

import re
from collections.abc import Iterable
from datetime import timedelta
from itertools import product
from typing import Any

from memwell_daemon.core.records import TO_BE_DONE

_IMPORTANCE = {"architecture": 5, "todo": 2, "snippet": 2, "turn": 2} | dict.fromkeys(
    ("decision", "preference", "pattern", "milestone"), 4
)
_LIFETIME = {"bug": timedelta(days=90), "todo": timedelta(days=30)}
_OPENING = 600  # A long text says what it is at the start, and stray cues add up after that.
_LEAST_SCORE = 2
_CREDENTIAL_WORDS = 12  # A note this short that held a secret was about little else.
_LEAST_TO_BE_DONE = 3  # A false one shows as open, or is archived, so a weak cue is not enough.
_PLAIN_TODO = 5  # more than a bare order

_TASKS = """add|write|update|remove|delete|rename|fix|bump|upgrade|migrate|replace|refactor|move
    |implement|investigate|document|clean|rotate|renew|review|check|ask|email|ping|send|create|set
    |drop|split|extract|port|backfill|finish|verify|test|revert|merge|wire|hook|enable|disable|pin
    |look|figure|follow|file|open|schedule|book|audit|convert|regenerate|publish|rewrite|get|make
    |switch|reply|tell|remind|double-check|benchmark|profile|translate|prepare|draft|handle|cover
    |swap|increase|raise|lower|reduce|turn|change|configure|install|deprecate|archive|purge
    |upload|submit|cancel|restore|polish|tidy|expose|extend|improve|optimize|optimise|speed|find
    |confirm|validate|contact|chase|revisit|re-enable|rerun|re-run|rebase|sync|backport|revoke"""
_DONE = """added|implemented|finished|completed|shipped|released|launched|deployed|merged|migrated
    |landed|published|delivered|upgraded|rolled|wrapped|built|wrote|rewrote|refactored|removed|cut
    |reduced|converted|ported|finalized|finalised|closed|tagged|got|reached|hit|passed|achieved"""
_PARTS = """service|services|layer|layers|gateway|queue|worker|workers|frontend|backend|broker|bus
    |proxy|daemon|pipeline|component|components|modules|consumer|consumers|producer|replica|replicas
    |core|adapters|sidecar|balancer|cdn|kafka|rabbitmq|sqs|grpc|websocket|tier|tiers|process|s3
    |lambda|router|socket|ipc|storage|domain|store|schema|tenant|server|scheduler|engine|topic|rest
    |redis|postgres|nginx|http|state|stream|stage|stages|system|ui|spa|ingestion|orchestrator|node
    |nodes|shell|rpc|json-rpc|mqtt|stdio|collector|package|packages|app|apps|edge
    |central|shared|sharing|sync|async|cluster|index|interface|plane|host|threads|thread|channel|graphql"""
_SURFACES = """button|page|screen|screens|modal|dropdown|sidebar|toggle|form|dialog|tooltip|menu
    |cart|reload|refresh|click|clicking|scroll|scrolling|safari|firefox|chrome|ios|android|mobile|users
    |logout|signup|submit|report|email|emails|link|results|search|notification|notifications
    |export|upload|uploading|deleting|saving|sorting|login|checkout|total|totals|date|dates|input"""
_CODE_UNITS = """tests|handlers|files|hook|hooks|prop|props|components|functions|function|endpoints
    |errors|migrations|fixtures|factories|classes|class|methods|folder|imports|strings|arguments
    |models|views|controllers|queries|commits|branches|types|constants|routes|exceptions|suffix"""
_USER = "user|he|she|they"

# Kind, weight, phrases. Commas part phrases and a|b offers a choice of words; ^ is the edge of a
# sentence, ; a comma. A phrase within another is silent, so "no longer crashes" hides "crashes".
_CUES: dict[str, dict[int, str]] = {
    "fix": {  # Counts as a milestone, together with the bug that it names.
        4: """fixed, resolved, solved, patched, hotfixed, corrected, repaired, fix was|is|:,
            no longer crashes|fails|hangs|leaks|throws|breaks|times|drops|happens|flaky, went away,
            is|it's gone, now it, it now, root cause was|of,
            corrigé|corrigée|résolu|behoben|gelöst|arreglado|corregido|solucionado,
            resuelto|arreglé|corregí|arreglamos|corregimos, 修复了|已修复|解决了|已解决|修好""",
    },
    "bug": {
        8: "^ bug|defect|regression|fehler :, known bug",
        4: """not|isn't|never fixed|resolved|solved, not yet|been fixed|resolved, no fix, unfixed,
            haven't|hasn't fixed|found, hasn't been fixed, still broken|fails|failing|crashes,
            cause unknown, to reproduce, repro, reproducible, reproduces, 未修复|没修复|没有修复,
            pas encore corrigé, nicht behoben""",
        3: """bug, crashes, crashing, segfaults, segfault, panics, hangs, freezes, deadlocks, leaks,
            is|are|gets|looks broken|corrupted|wrong|garbled|duplicated|failing|incorrect|flaky,
            memory leak, null pointer, stack overflow, race condition, off-by-one, off by,
            rejects valid, accepts invalid, never arrive|arrives|load|loads|appear|appears,
            day|hour early|late|off, infinite loop, throws, fails, blows up,
            doesn't|don't|won't|isn't|not|stopped|stops work|working|load|render|update|fire,
            doesn't|not refresh|reset|close|save|show|clear|trigger|appear|open|escape|persist,
            isn't|aren't cleared|saved|updated|shown|sent|applied|escaped|closed|released|called,
            a race, returns|shows nothing, does nothing, incorrectly, wrongly, the wrong, silently,
            times out, regression, returns|return|gives|get|gets 500|502|404|nan|undefined|stale,
            a 500|502, 500s,
            typeerror|keyerror|valueerror|nullpointerexception|indexerror|npe|attributeerror,
            blank|white page|screen, overflows, overlaps, flickers, disappears, corrupts, loses,
            plante|bogue|échoue, fonctionne|marche pas, stürzt|absturz|schlägt, funktioniert nicht,
            falla|cuelga, no funciona, 崩溃|报错|闪退|卡死|泄漏|乱码|白屏""",
        2: """broken, breaks, crash, crashed, fail, failing, wrong, incorrect, flaky, leak, leaking,
            deadlock, twice, duplicate, duplicates, ignores, is|are ignored|lost|dropped|truncated,
            drops, intermittently, randomly, sometimes, occasionally, exception, raises, corrupt,
            cut off, stuck, forever, even though|when|if|after, but should, skips, swallows, stale,
            unexpectedly, never gets|fires|returns|closes|finishes|completes|resolves|arrives,
            doesn't|isn't|aren't|won't|didn't, does|is|are not, gets stuck|lost|reset, empty,
            is|are missing, still shows|show|appears|returns, loop, loops, oom, oom-killed, grows,
            break, resets, covers, hides, orphaned, logged out, under load, mismatch, misaligned,
            late, stays, causes, lets, truncates, misses, double, doubles, doubled, miscounts,
            unresponsive, jumps, spins, lags,
            not cleared|saved|updated|shown|sent|applied|escaped|closed|released, counts,
            out of order|sync|bounds, 500, 404, nan, undefined,
            blank, lost, overwrites, erreur|fehler, 失败|错误|异常""",
        1: f"""when, error, errors, returns, shows, instead, null, missing, after, if, never,
            {_SURFACES}, reports, deleted, previous, negative, still, caused, failed, same, zero,
            but, instead of, rather than, treats, contains|contain, gets|get, quand|wenn|cuando""",
    },
    "problem": {
        8: "^ problem|blocker|risk|blocked|concern|problème|problema :",
        4: """blocked, blocker, waiting on|for, risk, risky,
            can't|cannot proceed|continue|ship|test,
            can't|cannot deploy|merge|upgrade|release|get|access|reproduce|start|finish, we can't,
            we cannot, bottleneck, running out|low, ran|run out, no access,
            don't|doesn't have access, nobody, no one, bus factor, tech|technical debt,
            holding|held up, stuck on|waiting, single point of failure, understaffed, worried,
            over budget, behind schedule, stalled,
            bloqué|bloqués|risque|blockiert|risiko|bloqueado|bloqueados|riesgo,
            阻塞|风险|卡在|瓶颈""",
        3: """problem, concern, too slow|expensive|long|many|big|large|small|much|high|low|tight,
            is|are down|unreliable|outdated|unmaintained|expensive|unavailable|undocumented,
            end of life, end-of-life, eol, hard|difficult|impossible to, painful, we lack, lacks,
            we have no, we don't have, slows|slowing, unclear, nearly|almost full, out of date,
            hasn't|haven't responded|replied|approved|signed|answered|sent|delivered|given, unable,
            keeps|keep hitting, blocks, blocking, unmaintained, struggling, shortage, may|might not,
            dangerous, denied, fragile, brittle, close to the, at capacity, nearing, only have,
            keep|keeps changing, won't cover, hard, lack of,
            limiting|throttling|blocking|costing us, they won't|can't|haven't|don't|refuse,
            not enough, isn't|aren't enough|available|ready, won't scale|fit, doesn't scale, worry,
            could break|lose|delay|miss|slip, may|might slip|miss|break, problème|problema,
            太慢|无法""",
        2: """quota, vendor, legal, approval, can't, cannot, deprecated, slow, delayed, costs, too,
            and growing, expensive, pain, may, could, keeps, haven't, hasn't, bill, deadline,
            leaving, on leave, there is no, there's no, has no, only one, 问题""",
        1: """price|prices|pricing, budget, licence|license, hires, contract, compliance, takes,
            team, hours|days|weeks, which makes|means, only, yet, manual|manually, legacy, limit,
            we're""",
    },
    "todo": {
        8: "^ todo|to-do|fixme|task|action|reminder, todo :, ^ to do :, ^ [ ], ^ à faire, 待办",
        5: """still need|needs|have|has to, remember to, don't forget, not forget, remind me,
            needs to be done|updated|written|added|removed|fixed|renewed|rotated|reviewed|replaced,
            ^ need to, ^ next :|step|up, left to do, yet to, still to, still needs, ^ remaining,
            still haven't|missing, someone should|needs|has|must, needs updating|writing|fixing,
            not implemented|written|done|started yet, not yet implemented|written|done|started,
            ^ follow-up, il faut|reste, penser à, muss|müssen noch, nicht vergessen,
            hay|tengo|tenemos que, pendiente, falta, 还需要|记得|别忘|还要""",
        3: f"""^ {_TASKS}, ^ please|also|must|should {_TASKS}, we|i need|have to,
            we|i should {_TASKS}, needs a|an section|test|review|rewrite|update|owner""",
        2: """need|needs to, tomorrow, tonight, this week|sprint,
            by|before monday|tuesday|wednesday|thursday|friday|eod, 需要""",
    },
    "intent": {
        8: "^ goal|plan|roadmap|intent|objective|vision :",
        5: """plan|planning|plans|intend|intends|aim|aiming|hope|hoping to|on|for,
            plan|goal|aim|hope|dream is, eventually, someday, some day, one day, long-term,
            long|longer term, in the|a future, looking to, down the road|line, at some point,
            roadmap, next quarter|year, we'd like|love to, we would like, we|i want to, horizon,
            ^ once, vision is, would be nice|great|good|cool, in the long run, later this year,
            idea is,
            prévoyons|prévoit|envisageons|objectif|planen|langfristig|ziel|planeamos|objetivo,
            à terme, largo plazo, queremos, 计划|打算|目标|将来|未来|长期""",
        3: """want|wants|like to, going to, next month|sprint|release|version, later, goal, planned,
            thinking about|of, considering, we'll, we will, i'll, i will, q1|q2|q3|q4, ambition,
            by the end, ultimately, we may|might, wollen|voulons""",
        1: "will, once, future, next, should, explore, towards",
    },
    "decision": {
        8: "^ decision|decided|adr|décision|entscheidung|decisión",
        5: """decided, decision, chose, chosen, opted, settled on, went|going|go with, agreed,
            the vote, voted, overkill, we'll do|go|store|run|host|standardize, picked, ended up,
            sticking|stick|staying with|on, ruled out, ^ rejected, we|was|were rejected,
            we'll|will use|keep|stay|stick, we will use|keep|stay|not, we won't, we're not,
            we are not, let's use|keep|stay, selected, it is ^, went for, will stay|remain,
            after comparing|evaluating|weighing|trying, in favor|favour of,
            standardize|standardise|standardized|standardised|standardizing on,
            décidé|choisi|opté|entschieden|beschlossen|gewählt|decidimos|decidido|elegimos|optamos,
            决定|选择了|选用|采用|改用""",
        3: """switched, switching to|from, is|are enough, good|fast enough, final call,
            ^ not adding|using|doing, for now :, adopted, adopting,
            we dropped|kept|ditched|abandoned|keep, dropping, we're using|keeping|dropping|moving,
            ^ using|keeping|dropped|kept, trade-off, tradeoff, deliberately, intentionally,
            on purpose, not worth, won out, won, outweighs, we moved""",
        2: "because, rather than, we use, so that|we, to avoid, parce|weil|porque, 因为",
        1: """since, over, so, as, faster, easier, already, tried, considered, alternative, simpler,
            cheaper, instead of, to keep, for now, we""",
    },
    "preference": {
        8: "^ preference|preferences",
        5: f"""prefer, prefers, preferred, preference,
            i like|love|hate|dislike|want|expect|always|never, i don't like|want|need|care,
            i do not, i'd rather, would rather, dislikes, hates, likes,
            {_USER} wants|asked|expects|insists|hates|said|corrected, doesn't want|like,
            from now on, bother|bothers me, a|big fan of, can't stand, pet peeve, i said,
            appreciates, annoyed|annoys|annoying, i find, ^ ask before|first, unless i|asked,
            when i ask|say, please don't|do|always|never|stop|keep|use|avoid, ^ stop|quit,
            ^ please reply|answer|write|be, ^ no ; use|don't|i|we|always,
            ask|tell|show|give|call me, i told you, favorite|favourite, going forward,
            without asking, check with me, préfère|préférence|bevorzuge|bevorzugt|lieber|prefiero,
            prefiere, me gusta, j'aime, 喜欢|偏好|不要|请用|讨厌""",
        3: """^ always|never|don't|avoid, always ^, ^ do not,
            ^ use|keep|be|answer|respond|explain|skip, no emoji|emojis, concise, terse,
            ^ toujours|jamais|immer|nie|siempre|nunca, 总是|以后""",
        2: """please, me, my, answers, replies, explanations, wants, ^ no, bitte, when you""",
        1: "; not|no, you, your, i, short, small, comments, diffs, keep, ^ user|she|he, ^ the user",
    },
    "pattern": {
        8: "^ pattern|convention|recipe, ^ how to, by convention",
        5: f"""convention, conventions, ^ to {_TASKS}|run|deploy|release|debug|build|mock|reset,
            ^ when|whenever adding|writing|creating|changing|touching|you|a, ^ whenever, idiom,
            means creating|adding, the way we, as a rule, rule of thumb, boilerplate, house style,
            in this repo|codebase, naming, konvention|convención, 约定|规范|惯例""",
        3: """^ all|every|each|new, pattern, are named|prefixed|wrapped|suffixed|written|defined,
            we always|never|wrap|name|put|prefix|write, follow|follows, go in|into|under, goes in,
            next to, alongside, snake_case|camelcase|kebab-case|pascalcase, are|is always,
            a|any new, should|must always|never, the usual|standard way, throughout, everywhere,
            colocated, ^ tous|toutes|chaque|alle|jede|jeder|todos|todas|cada, 所有|统一|每个""",
        2: """mock, ^ adding, passed down, injected, register|registered|registering, base class,
            must, always, never, helper, should be, constructor, decorator, wrap, wrapped,
            inherit|extend|extends, prefix""",
        1: f"{_CODE_UNITS}, use, should, each, every, then, through, directly, return, one per",
    },
    "architecture": {
        8: "^ architecture|design :",
        4: """mvvm|mvc, event sourcing, goes|travels from, domain|web|data layer,
            architecture, consists of, composed of, made up|of, is|are split|divided|organised,
            is|are organized|structured|layered, talks|talk to, communicate|communicates, sits|sit,
            microservices, monolith, event-driven, event-sourced, hexagonal, cqrs, in front of,
            fans out, source of truth, communique|kommuniziert|comunica|architektur|arquitectura,
            besteht aus, se compone|compose, 架构|通信|组成|分为""",
        2: """publishes|publish|subscribes|subscribe|consumes|consume|forwards|proxies|emits|pushes,
            reads|read from, writes|write to|into, flows|flow, goes|go|pass|passes through, behind,
            backed by, delegates, exposes, stateless, calls, routes, feeds, polls, enqueues,
            sharded, separate, layers, thin, lands|land in, its own, responsible for,
            built on|around, builds on, on top, hands|handing, moves|move from, served by|from,
            stages, passes :, sends, streams, fronts, terminates, wraps, connects to, depends on,
            downstream, linked|connected by|through|via, plugin|plugins, 调用|消息队列|网关""",
        1: f"{_PARTS}, via, which, through, into, events, client, clients, database, cache, 服务",
    },
    "milestone": {
        8: "^ milestone|done|shipped :",
        5: f"""^ {_DONE}|done, is|are merged|deployed|shipped, is|are down to|from,
            we|i|we've|i've|just|finally|successfully|have {_DONE}, went live,
            is|are now live|done|complete|available|green|open|in|public,
            is|are done|complete|finished|live, is out|on production, been live, went smoothly,
            ^ tracked|traced, terminée|livrée|déployée,
            terminé|livré|déployé|abgeschlossen|fertig|veröffentlicht|terminado,
            completado|lanzamos|terminamos|desplegado, 完成|上线了|已上线|发布了|已发布""",
        3: """shipped, launched, landed, finished, completed, released, merged, finally, signed off,
            reached, is published|released,
            was|were|been deployed|migrated|published|implemented|added|removed|upgraded, went out,
            now pass|passes|passing|works|supports|runs|green, for the first time, rolled out""",
        1: "now, today, yesterday, down from",
    },
    "note": {
        8: "^ note|notes|fyi|idea|thought|thoughts|observation|question|misc :, note to self",
        3: """interesting, wonder, wondering, not sure, ^ maybe|hmm|random|thanks|ok|fyi, curious,
            ^ met|talked|spoke|chatted|spent|read|looked|watched|had|saw|discussed|paired|skimmed,
            worth reading|a, meeting|standup|retro notes|was|today, food for thought, mentioned,
            ideas, brainstorm, was fun|good|great|fine|useful, neat, article, blog, chat, demo,
            nice, seems, apparently, thoughts, questions, reminds, podcast, feels, felt, ^ see""",
    },
    "fact": {
        8: "^ fact :",
        3: """listens|listen on, owns, owned|maintained|managed by, is located|hosted, maintains,
            on port, stands for, point of contact, lead|owner|maintainer is""",
        2: """runs on|at|every, version, port, lives in|at, expires|expire, region, limit is, url,
            limited to, rows, default, requires, is called, per minute|second|hour|day|month, utc,
            licensed, hosted on|in|at, capped at""",
    },
    "standing": {  # Marks a rule or intended behaviour, and so counts against bug and todo.
        8: "by design, as documented|expected|intended, expected behaviour|behavior",
        4: """^ always, always ^, whenever, ^ every|each, by default|convention, on purpose,
            intentionally, deliberately, before every, falls|fall back, means, which|this is normal,
            in|on|after|for every pull|release|commit|push|change|warning, every day|week|month,
            known limitation, to avoid|prevent a, prevents, is|are retried, don't forget that,
            before|after pushing|committing|merging|changing|editing, by running|pushing|calling,
            for as long as""",
    },
    "neutral": {  # Look-alikes that say nothing.
        0: """bug tracker|reports|report|bounty|fixes|triage|bash|label|labels,
            regression suite|tests|test|testing, collects|tracks|reports crashes,
            since|in|until|of may,
            fixed at|to|size|width|rate|price, a fixed, released under, crash reports|reporting,
            error handling|messages|codes|tracking, todo app|list, if it fails,
            fails fast|closed|open, decision tree, are resolved|released,
            ^ test|set|file|review|check|update|merge|port|email|open is|are|data|suite|coverage,
            ^ test|file|review|merge|email|open files|names|uploads|requests|source|note""",
    },
}

_NOT_ORDERS = """for|from|with|without|after|before|when|while|once|until|since|only|both|all|not
    |and|but|now|today|over|under|inside|within|per|via|about|just|also|half|what|how|why|where|into
    |because|although|though|whenever|every|like|between|through|then|here|there|yesterday|got|went
    |saw|took|made|wrote|built|ran|met|kept|left|lost|broke|quite|such|still|maybe|can|will|treat"""
# How a note opens, whatever its verb. The first that matches gives its kind at least this score.
_OPENINGS = [
    ("decision", 8, r"adr[- ]?\d+: "),
    ("milestone", 3, r"[a-z]{3,}ed (?:the|an?|all|our|up|out|\d+) "),
    ("milestone", 3, r"(?:\S+ ){1,6}?ha(?:s|ve) (?:now |all )?been \w+ed\b"),
    ("todo", 5, r"(?:\S+ ){1,6}?needs? (?:\w+ing\b|to be \w+ed\b)"),
    ("todo", 5, r"(?:\S+ ){1,6}?(?:has|have) to be \w+ed (?:before|by|this|today)"),
    ("todo", 3, rf"(?!(?:{_NOT_ORDERS}) )[a-z]{{3,}}(?<!ing)(?<!ly)(?<![sd]) (?:the|an?) "),
    ("pattern", 2, r"we (?!only|ha[vd]|are|were|use|need|want|can|run|pay|support)[a-z]+(?<!ed) "),
]
_OPENING_SHAPE = re.compile(
    "|".join(f"({pattern})" for _, _, pattern in _OPENINGS).replace("\n    ", ""), re.I
)
# "Audit logs are kept" opens like an order, but has a verb of its own.
_OPENS_WITH_NOUN = re.compile(
    r"\S+ (?!(?:the|an?|that|if|whether|why|sure) )(?:\S+ ){0,2}"
    r"(?:is|are|was|were|has|have|lives?|runs?|go|goes|takes?|uses?|expires?|must|should"
    r"|comes?|may|keeps?|holds?|contains?) "
)
# So does a recipe: "Run the tests with make test".
_HOW_TO = re.compile(
    r"(?:run|start|build|install|launch|serve|deploy|regenerate|format|lint) [^.]*? (?:with|via) "
    r"|set \S+=|make sure ",
    re.I,
)
# An order is as often a habit as a task, unless it is one that can be carried out only once.
_ONE_OFF = re.compile(
    r"""(?:please\ )?(?:add|fix|remove|delete|drop|rename|replace|implement|refactor|rewrite|finish
    |investigate|migrate|upgrade|backfill|revert|split|extract|port|document|figure)\ """,
    re.I | re.X,
)
# What working code does too.
_MAY_BE_MEANT = re.compile(
    r"""\b(?:(?:throws|raises)\ \w+|skips|ignores|times\ out|[45]0[1-4]|(?:page|to|of|than)\ 500
    |fails\ (?:if|the)\ .*|even\ if\ .*|(?:does\ not|doesn't)\ exist)\b""",
    re.X,
)
_PAST = re.compile(r"\b(?:came from|was caused by|were caused by)\b")
# Among equal scores the earlier kind wins; those that expire come last.
_PRECEDENCE = (
    *("milestone", "decision", "intent", "preference", "pattern", "architecture"),
    *("problem", "fact", "note", "bug", "todo"),
)

_HAN = re.compile("([\u3400-\u9fff])")
_SPACED = [(". ", " ^ "), ("! ", " ^ "), ("\n", " ^ "), ("; ", " ^ "), (": ", " : "), (", ", " ; ")]
_PUNCTUATION = bytes.maketrans(b'"`()*?!', b"       ")
_WIDE = str.maketrans({"’": "'", "，": ", ", "：": ": ", "。": ". ", "—": ", ", "！": ". "})

_COMMAND = re.compile(
    r"""(?:\$\ |\#!|\./\w|[A-Z_]+=\S+\ [a-z]+\ |
    (?:sudo|git|docker|kubectl|npm|npx|pnpm|yarn|pip|uv|cargo|curl|ssh|psql|make|helm
    |aws|gcloud|terraform|python3?|pytest|find|grep|rg|sed|awk|tar|rsync|ffmpeg|openssl|brew|jq|go
    |export|ls|cat|lsof|pg_dump|redis-cli|systemctl|journalctl|gh|node|du|bundle|mvn|dotnet)
    \ (?!(?:is|are|was|has|and|sure|the|with|\w+s\ (?:on|in|the|when|with|to))\b)
    |(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|WITH)\ [\w*]
    |(?:async\ )?(?:def|fn|func|function)\ \w*\(
    |(?:const|let|var)\ \S+\ =|import\ [\w{.]|from\ \S+\ import\ |class\ \w+[(:]
    |\w+\ =\ \S|for\ \w+\ in\ .{1,80}(?:;\ do|:\n))""",
    re.X,
)
_FLAG = re.compile(r" --?[a-zA-Z]")
_CODE_SPAN = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.S)
_STATEMENT = re.compile(
    r"""\b(?:is|are|was|were|has|have|uses?|can|requires?|est|sont|ist|sind|es|son|está)\b|[是在为用有]
    |^(?:the|our|we|le|la|les|der|die|das|el|los)\ \S+\ \S|\S\ [a-z]{2,}[^\Wsu']s\ \S
    |\ (?:runs?|need|live|expire|take|cost|start|use|go)\ |\ \d+\.\d|\w(?::|\ =)\ \S*\d""",
    re.X | re.I,
)


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = _HAN.sub(r" \1 ", text.translate(_WIDE))
    text = f"^ {text.lower().lstrip('-*• ').rstrip('.')} ^"
    for mark, spaced in _SPACED:
        text = text.replace(mark, spaced)
    return text.encode(errors="replace").translate(_PUNCTUATION).decode().split()


def _phrase_tree() -> dict[str, Any]:
    """Phrases nested word by word, with their (kind, weight) pairs under the empty word."""
    tree: dict[str, Any] = {}
    for kind, by_weight in _CUES.items():
        for weight, phrases in by_weight.items():
            for phrase in re.sub(r"\s+\|", "|", phrases).split(","):
                for words in product(*(choice.split("|") for choice in phrase.split())):
                    node = tree
                    for word in _HAN.sub(r" \1 ", " ".join(words)).split():
                        node = node.setdefault(word, {})
                    node.setdefault("", {}).setdefault(kind, weight)
    return tree


_TREE = _phrase_tree()


def _cues_in(text: str) -> Iterable[dict[str, int]]:
    words = [*_words(text), "\n"]  # The last word is in no phrase, so every walk ends.
    cues: dict[int, dict[str, int]] = {}
    heard_up_to = 0
    for end, node in enumerate(map(_TREE.get, words), 1):
        longest = None
        while node:
            if end > heard_up_to and "" in node:
                longest, heard_up_to = node[""], end
            node, end = node.get(words[end]), end + 1
        if longest:
            cues[id(longest)] = longest
    return cues.values()


def kind_scores(text: str) -> dict[str, int]:
    """The summed weight of the cues for each kind. A cue counts once."""
    text = text[:_OPENING]
    scores: dict[str, int] = {}
    only_hints: dict[str, bool] = {}
    for cue in _cues_in(text):
        for kind, weight in cue.items():
            scores[kind] = scores.get(kind, 0) + weight
            only_hints[kind] = weight == 1 and only_hints.get(kind, True)
    # Cues of weight 1 are everyday words: alone they need a crowd, and never make a note expire.
    for kind in filter(only_hints.get, scores):
        scores[kind] = 0 if kind in _LIFETIME else scores[kind] - 1
    if shape := _OPENING_SHAPE.match(text):
        kind, weight, _ = _OPENINGS[shape.groups().index(shape[0])]
        scores[kind] = max(weight, scores.get(kind, 0))
    if scores.get("todo") == _LEAST_TO_BE_DONE and _OPENS_WITH_NOUN.match(text):
        del scores["todo"]
    if scores.get("todo") == _LEAST_TO_BE_DONE and _HOW_TO.match(text):
        scores["pattern"] = scores.get("pattern", 0) + scores.pop("todo")
    if "fix" in scores:
        scores["milestone"] = scores.get("milestone", 0) + scores.pop("fix") + scores.get("bug", 0)
    if against := scores.pop("standing", 0):
        for kind in scores.keys() & _LIFETIME:
            scores[kind] -= against
    return scores


def infer_kind(text: str) -> str:
    text = text[:_OPENING].strip()
    if _is_mostly_code(text):
        return "snippet"
    scores = kind_scores(text)
    best, best_score = "", _LEAST_SCORE - 1
    for kind in _PRECEDENCE:
        score = scores.get(kind, 0)
        if score > best_score and (kind not in TO_BE_DONE or score >= _LEAST_TO_BE_DONE):
            best, best_score = kind, score
    if text.endswith(("?", "？")) and best_score < 5:
        return "note"
    if best in ("", "fact") and "[redacted:" in text and len(text.split()) <= _CREDENTIAL_WORDS:
        return "credential"
    return best or ("fact" if _STATEMENT.search(text) else "note")


def may_be_lasting(text: str, kind: str) -> bool:
    """Whether a text that was taken for a bug or todo could as well describe how things are."""
    text = text[:_OPENING].strip()
    if kind == "todo":
        return kind_scores(text)["todo"] < _PLAIN_TODO and not _ONE_OFF.match(text)
    return kind == "bug" and bool(
        _PAST.search(text) or infer_kind(_MAY_BE_MEANT.sub("", text)) != "bug"
    )


def default_importance(kind: str) -> int:
    return _IMPORTANCE.get(kind, 3)


def default_lifetime(kind: str) -> timedelta | None:
    return _LIFETIME.get(kind)


def _is_mostly_code(text: str) -> bool:
    if "`" in text:
        share = 1 - len(_CODE_SPAN.sub("", text)) / len(text)
        if share > (0.3 if "```" in text or ": `" in text else 0.55):
            return True
    caption, colon, rest = text.partition(":")
    if colon and len(caption) < 80 and _is_code(rest.lstrip()):
        return True
    return _is_code(text)


def _is_code(text: str) -> bool:
    if _COMMAND.match(text):
        is_prose = any(f" {word} " in text for word in ("the", "is", "when", "because", "but"))
        is_plain = text.replace(" ", "").rstrip(".").isalpha() and text.count(" ") > 3
        return "\n" in text or not (is_prose or is_plain)
    flags = len(_FLAG.findall(text))
    if flags and len(text.split()) <= 6 + 4 * flags:
        return not _STATEMENT.search(text) or text[0].islower()
    if "=" not in text and "{" not in text and ";" not in text and "[" not in text:
        return False
    return sum(map(text.count, "{}()[];=<>|^$*+")) * 9 > len(text)
