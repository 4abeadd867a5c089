"""Proves which text is plain prose, the only text that a safe fix may change.

A block is plain if, once the Markdown that we know is set aside, only words and the punctuation of sentences are left,
and if it stands inside no other markup. Anything else may be read by a program, to which every space may matter.
"""

import re
from collections.abc import Sequence

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.syntax.enclosures import enclosures
from tokenloupe_server.syntax.markdown import CODE_BLOCKS, Region, RegionKind
from tokenloupe_server.syntax.prose import LINE_MARKERS, MASK, code_spans, markup_across_blocks, mask, mask_all, masked

_KNOWN_MARKUP = re.compile(
    r"</?[\w-]++ ?/?>|<\|\w++\|>"  # a bare tag, or a control token
    r"|<https?://[^ <>\r\n]++>|https?://[^ <>\r\n]++"
    r"|!?\[[^\[\]\r\n]*+\](?:\((?:[^()\r\n]|\([^()\r\n]*+\))*+\)|\[[^\[\]\r\n]*+\])"  # a link or an image
    r"|&\w++;"
)
# The spaces beside a placeholder are part of what a template writes.
_PLACEHOLDER = re.compile(r"(?:(?<! ) ++)?(?:\{\{ *+[\w.]++ *+\}\}|\$?\{[\w.]*+\}) *+")
# What is quoted may have to be matched exactly.
_QUOTATION = re.compile(
    r'"[^"|]*+"|“[^“”|]*+”|„[^„“”|]*+[“”]|‘[^‘’|]*+’|«[^«»|]*+»|»[^«»|]*+«|「[^「」|]*+」|『[^『』|]*+』'
    r"|'(?<!\w')(?:[^'|\r\n]|(?<=\w)'(?=\w))*+'"
)
# A path names a file, and the words beside it may be part of that name.
_PATH_SIGN = re.compile(r"/|\.(?<=\w\.)[A-Za-z]\w|_(?<=[^\W_]_)\w")
_WORD = re.compile(r"[^ |\r\n]++")

_NOT_PROSE = re.compile(
    r"""[\x01-\x09\x0b\x0c\x0e-\x1f<{}\[\]|\\^=@`"\u2500-\u259f]"""  # tabs, brackets, operators and drawn boxes
    r"|>(?<!->)|\$(?!\d)|~(?!\d)|\#(?<!\w\#)(?!\d)|%(?:\w|(?<![\d \u00a0\u202f]%))"  # but ->, $5, ~5, #5, C# and 5%
    r"|&&|::|//|/\*|:\d\d:\d"  # code, and the times of a log
    r"|[,;](?:[A-Za-z]|(?<!\d.)\d)"  # fields with no space between them
    r"|\((?<=[A-Za-z0-9_]\()(?!e?s\))"  # a call, but for "file(s)"
    r"|[-+:](?<![^\s\0].)(?<!\0.)-?[A-Za-z]"  # an option, a role or a line of a patch
)
# How a line may not start, after its Markdown markers.
_NOT_A_LINE_OF_PROSE = re.compile(
    r"[-!#%&)+,./:;?]|(?<=>>> )"  # another dialect's marker, or an interpreter's prompt
    r"|\(?(?:[A-Za-z]|[ivxlIVXL]{2,7})[.)]  "  # a lettered list, which needs its two spaces
    r"|\d{4}[-/]\d\d[-/]\d\d|[a-z][\w-]*+: +\S"  # the date in a log, or a key with its value
    # Some commands are nothing but words.
    r"|(?:echo|printf|cd|ls|cat|cp|mv|rm|mkdir|grep|sed|awk|curl|sudo|git|npm|pip|docker|import|return"
    r"|SELECT|INSERT|UPDATE|DELETE) (?!.*[.!?] *$)"
)
_NOT_A_PLAIN_TABLE = re.compile(r"[\t<{}\\`]|\[\[|\$(?!\d)")
_SENTENCE_END = re.compile(r"[.!?。]\W*\Z")
_INDENTATION = re.compile(r"[ \t]*")


def plain_prose_of(text: str, regions: Sequence[Region]) -> str:
    """Return a text of the same length and lines, with MASK in place of all that a fix must leave alone."""
    without_code = _mask_code(text, regions)
    parts, done = [], 0
    previous_is_understood = True
    unknown_indentation: int | None = None  # that of the last block not understood; deeper blocks may belong to it
    for region in regions:
        checkpoint()
        indentation = len(_indentation_at(text, region.start).expandtabs(4))
        if unknown_indentation is not None and indentation > unknown_indentation:
            plain = None
        else:
            plain = _plain_block(region.kind, without_code[region.start : region.end], indentation)
            unknown_indentation = indentation if plain is None else None
        is_understood = plain is not None
        parts.append(_plain_gap(text[done : region.start], previous_is_understood and is_understood))
        parts.append(mask_all(text[region.start : region.end]) if plain is None else plain)
        done, previous_is_understood = region.end, is_understood
    parts.append(_plain_gap(text[done:], previous_is_understood))
    return mask("".join(parts), sorted(enclosures(without_code) + markup_across_blocks(text)))


def _mask_code(text: str, regions: Sequence[Region]) -> str:
    spans = []
    for kind, start, end in regions:
        if kind is RegionKind.FENCE:
            spans.append((start, end))
        elif "`" in text[start:end]:
            checkpoint()
            spans += [(start + first, start + last) for first, last in code_spans(text[start:end])]
    return mask(text, spans)


def _indentation_at(text: str, line_start: int) -> str:
    found = _INDENTATION.match(text, line_start)
    return found[0] if found else ""


def _plain_gap(gap: str, has_understood_neighbours: bool) -> str:
    """Return the lines between two blocks, masked unless they are blank and we understand both blocks."""
    return gap if has_understood_neighbours and not gap.strip(" \r\n") else mask_all(gap)


def _plain_block(kind: RegionKind, block: str, indentation: int) -> str | None:
    """Return the block with all but its plain prose masked, or None if it holds markup that we do not know."""
    if kind in CODE_BLOCKS:
        return block if kind is RegionKind.FENCE else None
    if kind is RegionKind.PARAGRAPH and indentation > 0:
        return None  # outside Markdown, an indented paragraph is a listing
    words = _KNOWN_MARKUP.sub(masked, block)
    if "{" in words:
        words = _PLACEHOLDER.sub(masked, words)
    if kind is RegionKind.TABLE:
        return None if _NOT_A_PLAIN_TABLE.search(words) else _mask_paths(_mask_quotations(words))
    if not _has_lines_of_prose(words):
        return None
    words = _mask_quotations(LINE_MARKERS.sub(masked, words))
    if _NOT_PROSE.search(words):
        return None
    if kind is RegionKind.HEADING:  # its text makes an anchor, which links rely on
        return mask(words, [(0, len(words.rstrip(" \r\n")))])
    return _mask_paths(words)


def _has_lines_of_prose(block: str) -> bool:
    """Return whether each line starts as prose does, and none is indented under another as code would be."""
    previous_line, previous_margin = "", 0
    for line in LINE_END.split(block):
        markers = LINE_MARKERS.match(line)
        margin = markers.end() if markers else 0
        if _NOT_A_LINE_OF_PROSE.match(line, margin):
            return False
        if not line[margin:].strip(MASK + " "):
            continue  # a tag on a line of its own
        is_indented = previous_line and len(line[:margin].expandtabs(4)) > previous_margin
        if is_indented and (previous_line.rstrip().endswith(":") or not _SENTENCE_END.search(block[-100:])):
            return False
        previous_line, previous_margin = line, len(line[:margin].expandtabs(4))
    return True


def _mask_quotations(block: str) -> str:
    return mask(block, (found.span() for found in _QUOTATION.finditer(block)))


def _mask_paths(block: str) -> str:
    if not _PATH_SIGN.search(block):
        return block
    words = [word.span() for word in _WORD.finditer(block)]
    spans = []
    for number, (start, end) in enumerate(words):
        if not _PATH_SIGN.search(block, start, end):
            continue
        if number > 0 and not block[words[number - 1][1] : start].strip(" "):
            start = words[number - 1][0]
        if number + 1 < len(words) and not block[end : words[number + 1][0]].strip(" "):
            end = words[number + 1][1]
        spans.append((start, end))
    return mask(block, spans)
