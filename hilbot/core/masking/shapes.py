"""Secrets that are known by their own shape, or by what leads up to them."""

import re
from collections.abc import Iterable
from functools import cached_property

from .patterns import STRETCH, Hints, folded, has_hint, lazy_pattern, replaced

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
_TOKEN_HINTS = (
    *("xox", "xapp-", "ghp", "gho", "ghu", "ghs", "ghr", "github_pat_", "glpat-", "sk-", "k_live", "k_test"),
    *("whsec", "akia", "asia", "aiza", "ya29.", "hf_", "npm_", "gsk_", "pypi-ag", "hvs.", "hvb."),
    *("dckr_pat_", "sg.", "eyj", "\\_"),
)
_GAP = r"(?:\s|\\[rn])"
_NOT_A_COMMAND = r"(?=[a-z/]*+[A-Z0-9+=])"
_USER = r"""(?:"[^"\n]{1,128}+"|'[^'\n]{1,128}+'|[\w.]{1,64}+)"""
_NOT_PROSE = r"(?=[A-Za-z][A-Za-z_#@!*-]{0,40}+\d)"
_READS_A_PASSWORD = (
    r"(?:sudo )?(?:(?:docker|podman|helm registry) login [^;|&\n]{0,200}?--password-stdin|passwd --stdin)"
)
# In each of these, the first group stays and the rest is the secret.
_AFTER_A_LEAD: dict[Hints, re.Pattern[str]] = {
    ("-----begin ",): lazy_pattern(
        rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_GAP}*+"
        rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{{0,80}}+{_GAP}++){{0,3}}+)"
        rf"(?:{_GAP}*+{_NOT_A_COMMAND}[A-Za-z0-9+/=]{{16,}}+)++"
        rf"(?:(?:{_GAP}++{_NOT_A_COMMAND}[A-Za-z0-9+/=]++){{1,2}}(?={_GAP}*+-----END))?"
    ),
    ("hooks.slack",): lazy_pattern(r"(hooks\.slack\.com/(?:services|workflows|triggers)/)[A-Za-z0-9/]{20,}+"),
    ("bearer ", "authorization"): lazy_pattern(
        r"(\b[Bb]earer |\b[Aa]uthorization[\"']?: ?[\"']?(?:Basic|[Tt]oken) )"
        r"(?=[a-z_./-]{0,40}+[A-Z0-9])[A-Za-z0-9._~+/=-]{8,}+"
    ),
    ("://",): lazy_pattern(r"(://[\w.%+-]{0,128}+:)(?!\$)[\w.%+~!*^=,:$@-]{1,256}(?=@)"),
    ("sig=", "signature="): lazy_pattern(
        r"([?&](?:sig|X-Amz-Signature|X-Goog-Signature)=)[A-Za-z0-9%]{20,}+"
    ),
    ("password '", "identified by '"): lazy_pattern(rf"((?i:\bpassword|\bidentified by) '){WORD}(?=')"),
    ("<password>",): lazy_pattern(rf"(<[Pp]assword>){WORD}(?=</)"),
    # Where only its place marks a password: after a user, in a directive, or in a pipe that takes one.
    ("auth", ".login("): lazy_pattern(rf"""((?:\bauth ?= ?|Auth|\.login)\({_USER}, ?["']){WORD}(?=["']\))"""),
    ("requirepass", "masterauth"): lazy_pattern(
        rf"""((?:(?m:^)[ \t]{{0,8}}+|--|(?i:config set ))(?:requirepass|masterauth) ["']?)(?!-){WORD}"""
    ),
    ("login ",): lazy_pattern(rf"(\blogin \S{{1,128}}+\s{{1,9}}+password ){_NOT_PROSE}{WORD}"),
    ("password is",): lazy_pattern(rf"""((?i:\bpassword is:? )["'`]?){_NOT_PROSE}{WORD}"""),
    ("chpasswd",): lazy_pattern(
        rf"""(\becho ["']?[\w.-]{{1,64}}+:){WORD}(?=["']? ?\| ?(?:sudo )?chpasswd\b)"""
    ),
    ("-stdin",): lazy_pattern(rf"""(\becho (?:-n )?+["']?){WORD}(?=["']? ?\| ?{_READS_A_PASSWORD})"""),
}
_ANY_LEAD = tuple(hint for hints in _AFTER_A_LEAD for hint in hints)


def mask_shapes(text: str) -> str:
    if has_hint(text, _ANY_LEAD):
        for hints, pattern in _AFTER_A_LEAD.items():
            if has_hint(text, hints):  # Which also spares compiling the others.
                text = replaced(pattern, lambda found: found[1] + MASK, text, hints)
    return replaced(_TOKEN, lambda _: MASK, text, _TOKEN_HINTS) if has_hint(text, _TOKEN_HINTS) else text


# Passwords on the command lines of well-known programs, where only the program says what a flag means.

_QUOTED = r"""'[^'\n]*+'|"[^"\n]*+\""""
_REST_OF_COMMAND = rf"(?:{_QUOTED}|\\\n|[^;|&\n])*+"
_SETTING = r"[\w./:@-]{0,120}(?i:secret_access_key|token|password|secret|api[_-]?key)"
_LOGIN = r"""["']?[\w.@+$\\-]{0,128}+"""
_NAME = r"""["']?[\w.@+-]{1,128}+["']?"""
_ACCOUNT = rf"(?:{_QUOTED}|[\w.@$\\-]{{1,128}}+)"
_NO_SWITCH = r"(?![/*])"  # `/delete` must stay readable, and `*` asks for the password.

_BEFORE_A_HOST = r"[\w#$!%^*+-]++"  # In `scott/tiger@prod`, the database must stay readable.
# In `docker run --name mongo -p 80:80`, the flag is not mongo's.
_PORTS = r"""(?:[\d.]{7,15}:)?[\d-]{1,11}:[\d-]{1,11}(?:/(?:tcp|udp))?(?![^\s"'])"""
# After a flag such as find's -name, the word is no program.
_START = r"(?<![\w.-])(?<!-name )(?<!-user )"


class _Program:
    """`lead` comes just before the secret. `names` are plain text in small letters.

    `then` is a pattern for what must follow the name.
    """

    def __init__(
        self, names: str, lead: str, *, then: str = "", any_case: bool = False, secret: str = WORD
    ) -> None:
        self.names, self._lead, self._secret = names.split("|"), lead, secret
        self._then, self._flags = then, "i" if any_case else ""

    def mask(self, text: str) -> str:
        command, secret = self._patterns
        hints = tuple(f"{name} " for name in self.names)
        return replaced(command, lambda line: replaced(secret, _after_lead, line[0]), text, hints)

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        name = rf"(?{self._flags}:(?:{'|'.join(map(re.escape, self.names))}) (?={self._then}))"
        secret = rf"""(?<=\s)(?P<lead>{self._lead}["']?)(?!-|{_PORTS}){self._secret}"""
        # Quoted text is passed over, as it is an argument and holds no flags: `mysql -e "SELECT -price"`.
        return re.compile(f"{_START}{name}{_REST_OF_COMMAND}"), re.compile(rf"{secret}|(?<=\s)(?:{_QUOTED})")


_PROGRAMS = [
    _Program("curl", rf"(?:-[A-Za-z]{{0,6}}[uU] ?|--(?:proxy-)?user[ =]){_LOGIN}:"),
    _Program(
        "mysql|mysqldump|mysqladmin|mysqlimport|mysqlcheck|mysqlsh|mariadb|mariadb-dump|mariadb-admin", "-p"
    ),
    _Program(
        "mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport"
        "|docker login|podman login|az login|oc login|helm registry login",
        "-p ",
    ),
    _Program("sshpass", r"(?<=sshpass )-p ?", then="-p"),
    _Program("redis-cli", r"(?:-a|--pass) "),
    _Program("sqlcmd|bcp|unzip|zip|ipmitool|mosquitto_pub|mosquitto_sub", "-P "),
    _Program("7z|7za|unrar|rar", "-p"),
    _Program("sqlplus|expdp|impdp", r"\w{1,128}+/(?=[^\s/.]++(?:\s|\Z)|[^\s/@]++@)", secret=_BEFORE_A_HOST),
    _Program("htpasswd", rf"-(?=[A-Za-z]{{0,6}}b)(?:(?=[A-Za-z]{{0,6}}n)\w++|\w++ [\w./~-]++) {_NAME} "),
    _Program("rabbitmqctl", rf"(?:add_user|change_password) {_NAME} "),
    _Program("vault", r"login (?=[sb]\.\w)", then="login"),
    _Program("lftp", rf"-u {_LOGIN},"),
    _Program("nmcli", r"(?:password|wifi-sec\.psk) "),
    _Program("ldapsearch|ldapadd|ldapmodify|ldapdelete", "-w "),
    _Program("smbclient", rf"-U ?{_LOGIN}%"),
    _Program("openssl", r"(?:-pass(?:in|out|word)? pass:|-k )"),
    _Program("keytool|jarsigner", r"-(?:src|dest)?(?:store|key)pass "),
    _Program(
        "net|net.exe",
        rf"(?<=(?i:net|exe) )(?i:user) (?:/\w++ )?{_ACCOUNT} {_NO_SWITCH}",
        then="user ",
        any_case=True,
    ),
    _Program(
        "net|net.exe",
        rf"(?:\\\\\S++(?: /(?i:u|user):\S++)?|/(?i:u|user):\S++) {_NO_SWITCH}",
        then="use ",
        any_case=True,
    ),
    _Program("dsadd|dsmod", rf"-pwd {_NO_SWITCH}", any_case=True),
    _Program("passwd|vncpasswd|smbpasswd", r"<<< ?"),
    _Program("cmdkey", r"/(?i:pass):", any_case=True),
    _Program("schtasks", r"/(?i:r?p) ", any_case=True),
    _Program("signtool", "/p ", any_case=True),
    _Program("psexec|psexec64|psexec.exe|psexec64.exe", r"-u \S++ -p ", any_case=True),
    _Program("convertto-securestring", r"(?:-String |(?<=SecureString ))", any_case=True),
    _Program("wfreerdp|wfreerdp3|xfreerdp|xfreerdp3", "/p:"),
    _Program(
        "|".join(
            f"snmp{bulk}{verb}"
            for bulk in ("", "bulk")
            for verb in ("walk", "get", "getnext", "set", "table", "trap", "inform", "status")
        ),
        r"-[cAX] ?",
    ),
    _Program(
        "cqlsh|cypher-shell|beeline|rdesktop|rabbitmqadmin|couchbase-cli|useradd|usermod|evil-winrm"
        "|cf login|skopeo login|buildah login|nerdctl login|oras login|crane login|twine upload|racadm",
        "-p ",
    ),
    _Program("ssh-keygen", r"-[NP] ?"),
    _Program("gpg|gpg2", "--passphrase "),
    _Program("mount|mount.cifs", r"-o (?:[^\s,]{1,128}+,){0,20}?pass="),
    _Program("nodetool|plink|pscp|psftp|putty", "-pw "),
    _Program("osql|isql|tsql|zipcloak", r"-P ?"),
    _Program("valkey-cli|keydb-cli", r"(?:-a|--pass) "),
    _Program("ldappasswd|ldapwhoami|ldapcompare|ldapmodrdn|slappasswd", r"-[was] "),
    _Program("security", "-w ", then=r"add-\w+-password"),
    _Program("security", "-p ", then=r"(?:unlock|create)-keychain"),
    _Program("security", "-P ", then="import"),
    _Program("rpcclient|smbget|smbcacls", rf"-U ?{_LOGIN}%"),
    _Program("wpa_passphrase", rf"(?<=wpa_passphrase ){_ACCOUNT} "),
    _Program("mosquitto_passwd", rf"-b [\w./~-]++ {_NAME} "),
    _Program("mysqladmin", "password "),
    _Program("neo4j-admin", "set-initial-password "),
    _Program("http|https", rf"(?:-a |--auth[ =]){_LOGIN}:", then="-"),
    _Program("gh secret set", r"(?:-b|--body)[ =]"),
    _Program("aws configure set|npm config set|yarn config set|pnpm config set|git config", rf"{_SETTING} "),
]
_NAMES = [(name.partition(" ")[0], f"{name} ", program) for program in _PROGRAMS for name in program.names]
_FIRST_WORDS = frozenset(first for first, _, _ in _NAMES)
_LONGEST_WORD = max(map(len, _FIRST_WORDS))
_PROGRAM_WORD = lazy_pattern(r"[a-z0-9_.-]+")
_SINGLE_WORD = lazy_pattern(r"""[^\s'";|&]++""")


def mask_commands(text: str) -> str:
    for program in _named_in(folded(text)) if " " in text else ():
        text = program.mask(text)
    return text


def _named_in(lowered: str) -> Iterable[_Program]:
    """Those whose patterns could match, so that no others are compiled or tried."""
    words: set[str] = set()
    for start in range(0, len(lowered), STRETCH):
        words |= _FIRST_WORDS.intersection(
            _PROGRAM_WORD.findall(lowered, start, start + STRETCH + _LONGEST_WORD)
        )
    if not words:
        return ()
    return dict.fromkeys(program for first, name, program in _NAMES if first in words and name in lowered)


def _after_lead(found: re.Match[str]) -> str:
    return found["lead"] + MASK if found["lead"] else found[0]


def mask_command_words(words: list[str]) -> list[str]:
    """The same for a command that is given as a list."""
    single = [word if _SINGLE_WORD.fullmatch(word) else "''" for word in words]
    masked = mask_commands(" ".join(single)).split(" ")
    return [word if new == old else new for word, old, new in zip(words, single, masked, strict=True)]
