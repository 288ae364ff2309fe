"""Secrets that are known by their own shape, or by what leads up to them."""

import re

from .lazy_pattern import lazy_pattern
from .scanning import occurs, replaced

MASK = "[masked]"
# The most that one mask covers in free text. It is no variable, path or substitution.
WORD = (
    r"(?![$=:]|@?(?:~/|\.\.?/|/[a-z]+/)|(?:Basic|Bearer|[Tt]oken) )"
    r"(?:[\w+=@%^*!#?~:-]|/(?!\*)|\$(?![({])|\.(?=[\w-]))++"
)

# An escape ends in a letter or digit, and still ends a word: \n in JSON, %3D in a URL, a terminal's colour.
_AFTER_AN_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)"
# Quantifiers are possessive and starts are anchored, so that no input is scanned twice over.
_TOKEN = lazy_pattern(
    rf"(?=[xgsrwAyhnpSed])(?:(?<![A-Za-z0-9])|{_AFTER_AN_ESCAPE})"
    r"""(?:
        (?:xox[a-z](?:\.xox[a-z])?|xapp)-[A-Za-z0-9-]{10,}+
      | gh[pousr]\\?_[A-Za-z0-9]{20,}+ | github_pat_[A-Za-z0-9_]{20,}+ | glpat-[A-Za-z0-9_-]{20,}+
      | sk-(?=[a-z_-]{0,40}+[A-Z0-9])[A-Za-z0-9_-]{20,}+
      | (?:[sr]k\\?_(?:live|test)|whsec)\\?_[A-Za-z0-9]{10,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])
      | AIza[A-Za-z0-9_-]{30,}+ | ya29\.[A-Za-z0-9_-]{20,}+
      | (?:hf|npm|gsk)\\?_[A-Za-z0-9]{30,}+ | pypi-Ag[A-Za-z0-9_-]{30,}+
      | hv[sb]\.[A-Za-z0-9_-]{24,}+ | dckr_pat_[A-Za-z0-9_-]{16,}+
      | SG\.[A-Za-z0-9_-]{20,24}+\.[A-Za-z0-9_-]{30,}+
      | (?<![_-])eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*+
    )""",
    re.VERBOSE,
)
_GAP = r"(?:\s|\\[rn])"
_NOT_A_COMMAND = r"(?=[a-z/]*+[A-Z0-9+=])"
_USER = r"""(?:"[^"\n]{1,128}+"|'[^'\n]{1,128}+'|[\w.]{1,64}+)"""
_NOT_PROSE = r"(?=[A-Za-z][A-Za-z_#@!*-]{0,40}+\d)"
_READS_A_PASSWORD = (
    r"(?:sudo )?(?:(?:docker|podman|helm registry) login [^;|&\n]{0,200}?--password-stdin|passwd --stdin)"
)
# In each of these, the first group stays and the rest is the secret.
_AFTER_A_LEAD = [
    lazy_pattern(
        rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_GAP}*+"
        rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{{0,80}}+{_GAP}++){{0,3}}+)"
        rf"(?:{_GAP}*+{_NOT_A_COMMAND}[A-Za-z0-9+/=]{{16,}}+)++"
        rf"(?:(?:{_GAP}++{_NOT_A_COMMAND}[A-Za-z0-9+/=]++){{1,2}}(?={_GAP}*+-----END))?"
    ),
    lazy_pattern(r"(hooks\.slack\.com/(?:services|workflows|triggers)/)[A-Za-z0-9/]{20,}+"),
    lazy_pattern(
        r"(\b[Bb]earer |\b[Aa]uthorization[\"']?: ?[\"']?(?:Basic|[Tt]oken) )"
        r"(?=[a-z_./-]{0,40}+[A-Z0-9])[A-Za-z0-9._~+/=-]{8,}+"
    ),
    lazy_pattern(r"(://[\w.%+-]{0,128}+:)(?!\$)[\w.%+~!*^=,:$@-]{1,256}(?=@)"),
    lazy_pattern(r"([?&](?:sig|X-Amz-Signature|X-Goog-Signature)=)[A-Za-z0-9%]{20,}+"),
    lazy_pattern(rf"((?i:\bpassword|\bidentified by) '){WORD}(?=')"),
    lazy_pattern(rf"(<[Pp]assword>){WORD}(?=</)"),
    # Where only its place marks a password: after a user, in a directive, or in a pipe that takes one.
    lazy_pattern(rf"""((?:\bauth ?= ?|Auth|\.login)\({_USER}, ?["']){WORD}(?=["']\))"""),
    lazy_pattern(
        rf"""((?:(?m:^)[ \t]{{0,8}}+|--|(?i:config set ))(?:requirepass|masterauth) ["']?)(?!-){WORD}"""
    ),
    lazy_pattern(rf"(\blogin \S{{1,128}}+\s{{1,9}}+password ){_NOT_PROSE}{WORD}"),
    lazy_pattern(rf"""((?i:\bpassword is:? )["'`]?){_NOT_PROSE}{WORD}"""),
    lazy_pattern(rf"""(\becho ["']?[\w.-]{{1,64}}+:){WORD}(?=["']? ?\| ?(?:sudo )?chpasswd\b)"""),
    lazy_pattern(rf"""(\becho (?:-n )?+["']?){WORD}(?=["']? ?\| ?{_READS_A_PASSWORD})"""),
]
_HAS_LEAD = lazy_pattern(
    r"-----begin |hooks\.slack|earer |auth|://|passw|identified by|requirepass|\.login\("
)


def mask_shapes(text: str) -> str:
    if occurs(_HAS_LEAD, text.lower()):  # Spares most text those scans.
        for pattern in _AFTER_A_LEAD:
            text = replaced(pattern, lambda found: found[1] + MASK, text)
    return replaced(_TOKEN, lambda _: MASK, text)
