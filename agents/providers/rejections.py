"""What a server's error means: try again, give up, or ask differently."""

import re
from collections.abc import Sequence

from tokenbrawl.agents.player import Fault, Overflow
from tokenbrawl.agents.providers.endpoints import Endpoint
from tokenbrawl.agents.providers.wire import Rejected
from tokenbrawl.sim.errors import suggest

_QUOTA = re.compile(r"insufficient_quota|spend[_ ]limit|credit balance|usage limits?\b|insufficient credit")
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid)|(invalid|valid|incorrect)[_ ]api[_ ]key")
_NO_MODEL = re.compile(r"model_not_found|not a valid model|(unknown|invalid) model|model .*not (found|exist)")
_CAP = re.compile(r"max_(completion_|output_|new_)?tokens|maxoutputtokens|(completion|output) tokens")
_FLOOR = re.compile(r"(?:>=|at least|greater than or equal to|minimum(?: value)? (?:of|is)) *`?(\d{1,4})\b")
_TOO_LARGE = re.compile(r"too large|at most|less than|maximum|exceed|above|<=|\d > \d|range")
_CONTEXT = re.compile(r"context (?:(?:length|window|size)(?: is| of)? \(?|limit: \d+ \+ \d+ > )(\d+)")
_PROMPT_SIZE = re.compile(
    r"(\d+) (?:in the messages|input tokens|of text input|tokens from the input|\+ \d+ >)"
)
_OUTGROWN = re.compile(
    r"context[_ ](length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|input token count.*exceeds|reduce the length of the messages|maximum (prompt|model) length"
)


def is_quota(error: Rejected) -> bool:
    return (error.status == 402 and error.retry_after is None) or bool(_QUOTA.search(error.detail))


def is_bad_key(error: Rejected) -> bool:
    return error.status == 401 or (error.status in (400, 403) and bool(_BAD_KEY.search(error.detail)))


def is_unknown_model(error: Rejected) -> bool:
    return error.status == 404 or (error.status == 400 and bool(_NO_MODEL.search(error.detail)))


def is_about_request(error: Rejected) -> bool:
    """Whether the same call might succeed with other fields."""
    return error.status in (400, 422) and not (
        is_quota(error) or is_bad_key(error) or is_unknown_model(error)
    )


def is_about_thinking(error: Rejected) -> bool:
    return bool(re.search("think|reason|effort|output_config|chat_template", error.detail))


def is_about_size(error: Rejected) -> bool:
    """Whether a number was refused as too large or too small, so that another might be taken."""
    return bool(re.search(r"(greater|less) than|at (least|most)|between|range|m(in|ax)imum", error.detail))


def hit_the_cap(error: Rejected) -> bool:
    """OpenAI reports a reply that a tiny cap cut off as a 400."""
    return "output limit was reached" in error.detail


def wanted_field(error: Rejected, sent: str) -> str | None:
    """The other name for the cap, if the server refused this one."""
    other = "max_completion_tokens" if sent == "max_tokens" else "max_tokens"
    refused = re.search(r"unsupported|not supported|unrecognized|unknown|not permitted", error.detail)
    return other if refused and sent in error.detail else None


def floor(error: Rejected, sent: int) -> int | None:
    """The least cap that the server takes, if it refused a lower one."""
    if not _CAP.search(error.detail):
        return None
    stated = _FLOOR.search(error.detail)
    least = int(stated[1]) if stated else 16 if "below_min" in error.detail else 0
    return least if least > sent else None


def ceiling(error: Rejected, sent: int) -> int | None:
    """The most that the model can write, if the server refused a higher cap."""
    if not (_CAP.search(error.detail) and _TOO_LARGE.search(error.detail)) or _CONTEXT.search(error.detail):
        return None
    stated = re.findall(r"(?<![\w.-])\d{2,9}(?![\w-])", re.sub(r"(?<=\d),(?=\d{3})", "", error.message))
    lower = [number for number in map(int, stated) if number < sent]
    if not lower:
        return sent // 2 if sent >= 512 else None
    return max(lower) - ("(exclusive)" in error.detail)


def room(error: Rejected, sent: int) -> int | None:
    """What fits beside this prompt, if the server wants prompt and cap to fit its context together."""
    context, prompt = _CONTEXT.search(error.detail), _PROMPT_SIZE.search(error.detail)
    left = int(context[1]) - int(prompt[1]) if context and prompt else 0
    return left if 0 < left < sent else None


def fault(error: Rejected, endpoint: Endpoint, offered: Sequence[str] = ()) -> Fault:
    """The error in words that name the cause and the cure. `offered` is the server's list of models."""
    status = "an error in an HTTP 200" if error.in_200 else f"HTTP {error.status}"
    said = f"{status}: {error.message[:300].rstrip('. ')}"
    url = endpoint.url
    if is_quota(error):
        return Fault(f"The quota or credit at {url} is spent ({said}). Top it up.")
    if is_bad_key(error) or error.status == 403:
        cure = (
            f"Check the key in {endpoint.key_env}."
            if endpoint.key_env
            else "No key was sent; name the variable that holds one with key_env=NAME."
        )
        return Fault(f"{url} refused access ({said}). {cure}")
    if is_unknown_model(error):
        cure = suggest(endpoint.model, offered) if offered else "Check the model's name and the base URL."
        if not offered and endpoint.sdk == "openai" and not endpoint.official and not url.endswith("/v1"):
            cure = "Check the model's name, and whether the base URL should end in /v1."
        return Fault(f"{url} has no model {endpoint.model!r} ({said}). {cure}")
    if 300 <= error.status < 400:
        return Fault(f"{url} redirects, and keys never follow a redirect. Use the final address.")
    if error.status in (402, 408, 409, 425, 429) or error.status >= 500:
        what = "is limiting the rate" if error.status == 429 else "failed"
        passing = Fault(f"{url} {what} ({said}).", retry=True, after=error.retry_after)
        passing.limited = error.status in (429, 529)
        return passing
    if error.status in (400, 413, 422) and _OUTGROWN.search(error.detail):
        return Overflow(f"The prompt is too long for {endpoint.model} ({said}).")
    return Fault(f"{url} refused the request ({said}).")
