"""Passwords on the command lines of well-known programs, where only the program says what a flag means."""

import re

from .lazy_pattern import lazy_pattern
from .scanning import STRETCH, matches, occurs, replaced
from .shapes import MASK, WORD

_QUOTED = r"""'[^'\n]*+'|"[^"\n]*+\""""
_REST_OF_COMMAND = rf"(?:{_QUOTED}|\\\n|[^;|&\n])*+"
_SETTING = r"[\w./:@-]{0,120}(?i:secret_access_key|token|password|secret|api[_-]?key)"
_USER = r"""["']?[\w.@+$\\-]{0,128}+"""
_NAME = r"""["']?[\w.@+-]{1,128}+["']?"""
_ACCOUNT = rf"(?:{_QUOTED}|[\w.@$\\-]{{1,128}}+)"
_NO_SWITCH = r"(?![/*])"  # `/delete` must stay readable, and `*` asks for the password.

# For each program, what comes just before the secret.
_LEADS = {
    r"curl": rf"(?:-[A-Za-z]{{0,6}}[uU] ?|--(?:proxy-)?user[ =]){_USER}:",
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
    r"lftp": rf"-u {_USER},",
    r"nmcli": r"(?:password|wifi-sec\.psk) ",
    r"ldap(?:search|add|modify|delete)": r"-w ",
    r"smbclient": rf"-U ?{_USER}%",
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
    r"rpcclient|smbget|smbcacls": rf"-U ?{_USER}%",
    r"wpa_passphrase": rf"(?<=wpa_passphrase ){_ACCOUNT} ",
    r"mosquitto_passwd": rf"-b [\w./~-]++ {_NAME} ",
    r"mysqladmin": r"password ",
    r"neo4j-admin": r"set-initial-password ",
    r"https?(?= -)": rf"(?:-a |--auth[ =]){_USER}:",
    r"gh secret set": r"(?:-b|--body)[ =]",
    r"aws configure set|(?:npm|yarn|pnpm) config set|git config": rf"{_SETTING} ",
}
_BEFORE_A_HOST = r"[\w#$!%^*+-]++"  # In `scott/tiger@prod`, the database must stay readable.
# In `docker run --name mongo -p 80:80`, the flag is not mongo's.
_PORTS = r"""(?:[\d.]{7,15}:)?[\d-]{1,11}:[\d-]{1,11}(?:/(?:tcp|udp))?(?![^\s"'])"""
# After a flag such as find's -name, the word is no program.
_START = r"(?<![\w.-])(?<!-name )(?<!-user )"
_ANY_PROGRAM = lazy_pattern(rf"(?<![\w.-])(?=(?:{'|'.join(_LEADS)}) ).")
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
    if occurs(_ANY_PROGRAM, text):
        for position in range(len(_PROGRAMS)) if len(text) <= STRETCH else _named_in(text):
            text = _mask_in(text, *_PROGRAMS[position])
    return text


def _named_in(text: str) -> list[int]:
    """The positions of the programs that are worth a search of a long text."""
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
