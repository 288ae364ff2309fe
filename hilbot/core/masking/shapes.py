"""Secrets that are known by their own shape, or by what leads up to them."""

import re

from .patterns import Hints, has_hint, lazy_pattern, matches, replaced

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
    return replaced(_TOKEN, lambda _: MASK, text)


# Passwords on the command lines of well-known programs, where only the program says what a flag means.

_QUOTED = r"""'[^'\n]*+'|"[^"\n]*+\""""
_REST_OF_COMMAND = rf"(?:{_QUOTED}|\\\n|[^;|&\n])*+"
_SETTING = r"[\w./:@-]{0,120}(?i:secret_access_key|token|password|secret|api[_-]?key)"
_LOGIN = r"""["']?[\w.@+$\\-]{0,128}+"""
_NAME = r"""["']?[\w.@+-]{1,128}+["']?"""
_ACCOUNT = rf"(?:{_QUOTED}|[\w.@$\\-]{{1,128}}+)"
_NO_SWITCH = r"(?![/*])"  # `/delete` must stay readable, and `*` asks for the password.

# For each program, what comes just before the secret.
_LEADS = {
    r"curl": rf"(?:-[A-Za-z]{{0,6}}[uU] ?|--(?:proxy-)?user[ =]){_LOGIN}:",
    r"mysql(?:dump|admin|import|check|sh)?|mariadb(?:-dump|-admin)?": r"-p",
    r"mongo(?:sh|dump|restore|export|import)?|(?:docker|podman|az|oc|helm registry) login": r"-p ",
    r"sshpass(?= -p)": r"(?<=sshpass )-p ?",
    r"redis-cli": r"(?:-a|--pass) ",
    r"sqlcmd|bcp|unzip|zip|ipmitool|mosquitto_[ps]ub": r"-P ",
    r"7za?|unrar|rar": r"-p",
    r"sqlplus|expdp|impdp": r"\w{1,128}+/(?=[^\s/.]++(?:\s|\Z)|[^\s/@]++@)",
    r"htpasswd": rf"-(?=[A-Za-z]{{0,6}}b)(?:(?=[A-Za-z]{{0,6}}n)\w++|\w++ [\w./~-]++) {_NAME} ",
    r"rabbitmqctl": rf"(?:add_user|change_password) {_NAME} ",
    r"vault(?= login)": r"login (?=[sb]\.\w)",
    r"lftp": rf"-u {_LOGIN},",
    r"nmcli": r"(?:password|wifi-sec\.psk) ",
    r"ldap(?:search|add|modify|delete)": r"-w ",
    r"smbclient": rf"-U ?{_LOGIN}%",
    r"openssl": r"(?:-pass(?:in|out|word)? pass:|-k )",
    r"keytool|jarsigner": r"-(?:src|dest)?(?:store|key)pass ",
    r"(?i:net(?:\.exe)?(?= user ))": rf"(?<=(?i:net|exe) )(?i:user) (?:/\w++ )?{_ACCOUNT} {_NO_SWITCH}",
    r"(?i:net(?:\.exe)?(?= use ))": rf"(?:\\\\\S++(?: /(?i:u|user):\S++)?|/(?i:u|user):\S++) {_NO_SWITCH}",
    r"(?i:dsadd|dsmod)": rf"-pwd {_NO_SWITCH}",
    r"(?:vnc|smb)?passwd": r"<<< ?",
    r"(?i:cmdkey)": r"/(?i:pass):",
    r"(?i:schtasks)": r"/(?i:r?p) ",
    r"(?i:signtool)": r"/p ",
    r"(?i:psexec(?:64)?(?:\.exe)?)": r"-u \S++ -p ",
    r"(?i:ConvertTo-SecureString)": r"(?:-String |(?<=SecureString ))",
    r"[wx]freerdp3?": r"/p:",
    r"snmp(?:bulk)?(?:walk|get|getnext|set|table|trap|inform|status)": r"-[cAX] ?",
    r"cqlsh|cypher-shell|beeline|rdesktop|rabbitmqadmin|couchbase-cli|useradd|usermod|evil-winrm"
    r"|(?:cf|skopeo|buildah|nerdctl|oras|crane) login|twine upload|racadm": r"-p ",
    r"ssh-keygen": r"-[NP] ?",
    r"gpg2?": r"--passphrase ",
    r"mount(?:\.cifs)?": r"-o (?:[^\s,]{1,128}+,){0,20}?pass=",
    r"nodetool|plink|pscp|psftp|putty": r"-pw ",
    r"osql|isql|tsql|zipcloak": r"-P ?",
    r"(?:valkey|keydb)-cli": r"(?:-a|--pass) ",
    r"ldap(?:passwd|whoami|compare|modrdn)|slappasswd": r"-[was] ",
    r"security(?= (?:add-\w+-password))": r"-w ",
    r"security(?= (?:unlock|create)-keychain)": r"-p ",
    r"security(?= import)": r"-P ",
    r"rpcclient|smbget|smbcacls": rf"-U ?{_LOGIN}%",
    r"wpa_passphrase": rf"(?<=wpa_passphrase ){_ACCOUNT} ",
    r"mosquitto_passwd": rf"-b [\w./~-]++ {_NAME} ",
    r"mysqladmin": r"password ",
    r"neo4j-admin": r"set-initial-password ",
    r"https?(?= -)": rf"(?:-a |--auth[ =]){_LOGIN}:",
    r"gh secret set": r"(?:-b|--body)[ =]",
    r"aws configure set|(?:npm|yarn|pnpm) config set|git config": rf"{_SETTING} ",
}
_BEFORE_A_HOST = r"[\w#$!%^*+-]++"  # In `scott/tiger@prod`, the database must stay readable.
# In `docker run --name mongo -p 80:80`, the flag is not mongo's.
_PORTS = r"""(?:[\d.]{7,15}:)?[\d-]{1,11}:[\d-]{1,11}(?:/(?:tcp|udp))?(?![^\s"'])"""
# After a flag such as find's -name, the word is no program.
_START = r"(?<![\w.-])(?<!-name )(?<!-user )"
_ANY_PROGRAM = lazy_pattern(rf"(?<![\w.-])(?=\w[\w.-]*+ )(?=(?:{'|'.join(_LEADS)}) ).")
_NAMES = [lazy_pattern(rf"(?:{program}) ") for program in _LEADS]
_PROGRAMS = [
    (
        lazy_pattern(rf"{_START}(?:{program}) {_REST_OF_COMMAND}"),
        # Quoted text is passed over, as it is an argument and holds no flags: `mysql -e "SELECT -price"`.
        lazy_pattern(rf"""(?<=\s)(?P<lead>{lead}["']?)(?!-|{_PORTS}){word}|(?<=\s)(?:{_QUOTED})"""),
    )
    for program, lead in _LEADS.items()
    for word in [_BEFORE_A_HOST if program.startswith("sqlplus") else WORD]
]
_SINGLE_WORD = lazy_pattern(r"""[^\s'";|&]++""")


def mask_commands(text: str) -> str:
    for position in _named_in(text) if " " in text else ():
        text = _mask_in(text, *_PROGRAMS[position])
    return text


def _named_in(text: str) -> list[int]:
    """The positions of the programs that are worth a search."""
    named: set[int] = set()
    for found in matches(_ANY_PROGRAM, text):
        named.update(position for position, name in enumerate(_NAMES) if name.match(text, found.start()))
    return sorted(named)


def _mask_in(text: str, command: re.Pattern[str], secret: re.Pattern[str]) -> str:
    return replaced(command, lambda line: replaced(secret, _after_lead, line[0]), text)


def _after_lead(found: re.Match[str]) -> str:
    return found["lead"] + MASK if found["lead"] else found[0]


def mask_command_words(words: list[str]) -> list[str]:
    """The same for a command that is given as a list."""
    single = [word if _SINGLE_WORD.fullmatch(word) else "''" for word in words]
    masked = mask_commands(" ".join(single)).split(" ")
    return [word if new == old else new for word, old, new in zip(words, single, masked, strict=True)]
