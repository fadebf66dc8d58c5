"""Secrets that their own format gives away."""

# Kind, cues, pattern. Every pattern takes its whole word, so no tail of a token is left behind.
FORMATS = [
    ("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]|github_pat)_\w{20,}"),
    ("gitlab-token", "gl", r"gl(?:pat|dt|rt|ptt|cbt|oas|ft|imt|agent)-[\w-]{20,}(?:\.\w+)*"),
    ("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    ("openai-key", "sk-", r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[^\W_]{20}[\w-]*)"),
    ("slack-token", "xox xapp-", r"(?:xox[a-z]|xapp)-\d[\w-]{14,}"),
    ("stripe-key", "sk_ rk_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
    ("google-key", "aiza gocspx- ya29. 1//0", r"(?:AIza|GOCSPX-|ya29\.|1//0)[\w-]{24,}"),
    ("npm-token", "npm_", r"npm_[^\W_]{30,}"),
    ("pypi-token", "pypi-ag", r"pypi-Ag[\w-]{30,}"),
    ("huggingface-token", "hf_", r"hf_[^\W_]{30,}"),
    ("sendgrid-key", "sg.", r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    ("twilio-key", "sk", r"SK[0-9a-f]{32}\b"),
    ("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}(?:\.[\w-]*[^\W_][\w-]*)*"),
    ("digitalocean-token", "dop_ doo_ dor_", r"do[opr]_v1_\w{40,}"),
    ("shopify-token", "shp", r"shp(?:at|ca|pa|ss)_\w{32,}"),
    ("docker-token", "dckr_", r"dckr_[po]at_[\w-]{20,}"),
    ("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    ("age-key", "age-secret-", r"AGE-SECRET-KEY-1\w{40,}"),
    ("memwell-token", "memwell_", r"memwell_(?:access_|refresh_)?[0-9a-f]{32}\w*"),
    ("api-key", "gsk_ xai- pplx- r8_", r"(?:gsk_|xai-|pplx-|r8_)[^\W_]{32,}"),
    ("api-key", "lin_api_ ntn_ sbp_ dapi", r"(?:lin_api_|ntn_|sbp_|dapi)[^\W_]{32,}"),
    ("api-key", "atatt sntry tskey-", r"(?:ATATT3|sntry[su]_|tskey-)[\w=+/-]{30,}"),
]
# A token starts a word, or follows an escape such as \n or %3D.
TOKEN_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

# A key that was cut off has no END line, and ends where its base64 does.
PRIVATE_KEY = r"""(?P<secret>-----BEGIN[ A-Z0-9]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:(?:(?!-----).){16,16000}+-----END[ A-Z0-9]{1,50}-{0,5}
      |(?:(?:\s|\\[nr]|[>"'])*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):\ [\w,-]+))++
       (?:(?:\r?\n|\\n)[A-Za-z0-9+/=]+(?![^\r\n"']))?))"""
