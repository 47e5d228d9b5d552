"""What a cell of the role table says, whichever way it was typed."""

import html
import re
import unicodedata

from contract_hooks.policy.width import narrow

_UNASSIGNED = ("unassigned", "未分配")
_NOT_STARTED = (
    "",
    "未开始",
    "notstarted",
    "notyetstarted",
    "pending",
    "todo",
    "待开始",
    "尚未开始",
)
_PLACEHOLDERS = (
    *("tbd", "tba", "tbc", "todo", "na", "none", "null", "nil", "unknown", "pending", "fixme"),
    *("placeholder", "notstarted", "notyet", "tobedetermined", "sessionid", "session", "name"),
    *("无", "暂无", "待定", "待填", "待填写", "待补", "待补充", "待分配", "未定", "未知", "未填"),
    *("未填写", "未开始", "未开始填写", "会话标识", "名字模型", *_UNASSIGNED),
)
_LINK = re.compile(r"\[([^\[\]]{0,200})\]\(([^()]{0,2000})\)")
_TAG = re.compile(r"</?(?:b|i|u|s|em|strong|code|kbd|span|del|sub|sup)>")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))


def plain(text: str) -> str:
    """Without case, width, invisible characters and Markdown marks."""
    text = narrow(html.unescape(text)).casefold().translate(_DASHES)
    if not text.isprintable():
        text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    # A link's text is the id unless it is a mere word, as in [log](https://host/session-1).
    text = _LINK.sub(lambda link: link[1] if re.search(r"\d", link[1]) else link[2], text)
    return re.sub(r"[*`~\\]", "", _TAG.sub("", text)).strip().strip("_").strip()


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, plain(text)))


def identity(text: str) -> str:
    return "".join(plain(text).split()).strip("_\"'“”‘’「」.。")


def identities(text: str, separators: str) -> list[str]:
    parts = re.split(f"<br ?/?>|[{separators}]", plain(text))
    return [identity(part) for part in parts if not is_placeholder(part)]


def is_placeholder(text: str) -> bool:
    bare, word = plain(text), letters(text)
    is_bracketed = bare[:1] + bare[-1:] in ("<>", "〈〉", "《》") and "://" not in bare
    first = re.match(r"[a-z]+(?=\s*[:(])", bare)  # "TBD (after review)"
    return (
        is_bracketed
        or not word.strip("x")
        or word in _PLACEHOLDERS
        or (first is not None and first[0] in ("tbd", "todo"))
    )


def is_unassigned(text: str) -> bool:
    return letters(text) in _UNASSIGNED


def has_started(status: str) -> bool:
    return letters(plain(status).partition("(")[0]) not in _NOT_STARTED
