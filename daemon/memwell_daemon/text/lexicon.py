"""The words that play a part in a claim, as stems."""


def stem(word: str) -> str:
    if len(word) > 3 and word.isalpha():
        word = word.removesuffix("s") if not word.endswith("ss") else word
        for ending in ("ing", "ied", "ed", "ie", "e", "y"):
            if word.endswith(ending) and len(word) - len(ending) >= 2:
                word = word.removesuffix(ending)
                break
        if word[-1] == word[-2]:  # commit, committing
            return word[:-1]
    return word


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


FILLER = _stems(
    """a an the this that these our my we i you it its their please always now currently also just
    really do does did will should must can of and as all every each anymore longer s ve ll re
    le la les der die das el los 的 了 我 们 请 都 要 现在 已经"""
)
NEGATIONS = frozenset(
    {"not", "no", "never", "cannot", "without", "avoid", "stop", "stopped", "nicht", "nie", "kein"}
    | {"pas", "jamais", "nunca", "不", "别", "没", "禁止"}
)
# Opposites read as the negation of their partner, so "disable" repeats "never enable".
OPPOSITES = {
    stem(word): stem(partner)
    for pair in """disable:enable forbidden:allowed disallow:allow deny:allow optional:required
    off:on false:true dislike:like hate:like exclude:include unsupported:supported unsafe:safe
    fail:pass private:public 禁用:启用 关闭:开启""".split()  # noqa: SIM905
    for word, partner in [pair.split(":")]
}
# What comes before the first of these is the subject.
LINKS = _stems(
    """is are was were be been has have on in at to with by for via from under into est ist es sont
    sind 是 为 在 到 用 使用 采用 监听"""
)
USING = _stems("use using prefer like want chose choose picked decided went 用 采用")
VERBS = USING | _stems("listen run running live expire take require return cost start")
CHANGES = _stems(
    """move switch migrate change replace upgrade downgrade bump raise lower rename set actually
    改 迁移"""
)
OWNING = _stems("own maintain lead manage")
KEEPING = _stems("is are live deployed hosted stored kept located")  # somewhere
# What has one value at a time, and words that lead up to an amount.
SETTINGS = _stems(
    """port version size limit timeout count rate level default branch name host url address
    database provider owner contact most least every after about within"""
)
NUMBERED = _stems("note issue ticket pr step task test case phase sprint shard section 第")
UNITS = _stems("ms second sec minute min hour day week month year time kb mb gb tb percent")
SCOPES = _stems("staging production prod dev development local ci linux macos windows ios android")
# Each line lists things of which a project picks one.
ALTERNATIVES = {
    stem(word): family
    for family, line in enumerate(
        """npm pnpm yarn bun
        pip uv poetry pipenv conda
        postgres mysql mariadb sqlite mongodb dynamodb oracle
        redis memcached valkey
        kafka rabbitmq sqs nats
        react vue svelte angular
        django flask fastapi rails express
        jest vitest mocha pytest unittest
        webpack vite esbuild rollup
        black ruff flake8 prettier biome eslint
        aws gcp azure heroku vercel netlify
        python node rust go java ruby typescript javascript
        rest graphql grpc
        tabs spaces
        merge rebase squash
        dark light
        hourly daily nightly weekly monthly
        monday tuesday wednesday thursday friday saturday sunday""".splitlines()
    )
    for word in line.split()
}
SPELLINGS = {"postgresql": "postgres", "using": "use", "running": "run", "使用": "用"} | {
    word: str(number)
    for number, word in enumerate("two three four five six seven eight nine ten".split(), 2)  # noqa: SIM905
}
