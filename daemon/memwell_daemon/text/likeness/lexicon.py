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
USING = _stems("use using prefer like want chose choose picked decided went")
VERBS = USING | _stems("listen run running live expire take require return cost start")
CHANGES = _stems(
    "move switch migrate change replace upgrade downgrade bump raise lower rename 改 迁移"
)
OWNING = _stems("own maintain lead manage")
SEVERAL = _stems("support has have include contain need call depend add accept send fix")
NUMBERED = _stems(
    """note issue ticket pr item step task bug test case row entry phase sprint 第 tenant customer
    client region area zone warehouse store shard partition chapter section invoice order"""
)
SCOPES = _stems("staging production prod dev development local ci linux macos windows ios android")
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
        before after
        dark light
        hourly daily nightly weekly monthly
        monday tuesday wednesday thursday friday saturday sunday""".splitlines()
    )
    for word in line.split()
}
SPELLINGS = {"postgresql": "postgres", "using": "use", "running": "run", "使用": "用"} | {
    word: str(number)
    for number, word in enumerate(("two", "three", "four", "five", "six", "seven", "eight"), 2)
}
