"""Interpreting a server's error: whether to try again, give up, or change the request."""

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
_CONTEXT_OVERFLOW = re.compile(
    r"context[_ ](length|window|size|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|input token count.*exceeds|reduce the length of the messages|maximum (prompt|model) length"
)


def is_quota(error: Rejected) -> bool:
    """Return whether the error says that the account's quota or credit has run out."""
    return (error.status == 402 and error.retry_after is None) or bool(_QUOTA.search(error.detail))


def is_bad_key(error: Rejected) -> bool:
    return error.status == 401 or (error.status in (400, 403) and bool(_BAD_KEY.search(error.detail)))


def is_unknown_model(error: Rejected) -> bool:
    return error.status == 404 or (error.status == 400 and bool(_NO_MODEL.search(error.detail)))


def is_about_request(error: Rejected) -> bool:
    """Return whether the same call might succeed with different request fields."""
    return error.status in (400, 422) and not (
        is_quota(error) or is_bad_key(error) or is_unknown_model(error)
    )


def is_about_thinking(error: Rejected) -> bool:
    """Return whether the error mentions one of the request fields that control thinking."""
    return bool(re.search("think|reason|effort|output_config|chat_template", error.detail))


def is_about_size(error: Rejected) -> bool:
    """Return whether a number was refused as too large or too small, so that another might be accepted."""
    return bool(re.search(r"(greater|less) than|at (least|most)|between|range|m(in|ax)imum", error.detail))


def hit_the_cap(error: Rejected) -> bool:
    """Return whether the error only means that the reply reached its cap, as OpenAI reports for tiny caps."""
    return "output limit was reached" in error.detail


def wanted_field(error: Rejected, sent: str) -> str | None:
    """Return the other name of the cap's request field if the server refused the name `sent`, or None."""
    other = "max_completion_tokens" if sent == "max_tokens" else "max_tokens"
    refused = re.search(r"unsupported|not supported|unrecognized|unknown|not permitted", error.detail)
    return other if refused and sent in error.detail else None


def lowest_cap(error: Rejected, sent: int) -> int | None:
    """Return the lowest cap that the server accepts if it refused the cap `sent` as too low, or None."""
    if not _CAP.search(error.detail):
        return None
    stated = _FLOOR.search(error.detail)
    least = int(stated[1]) if stated else 16 if "below_min" in error.detail else 0
    return least if least > sent else None


def highest_cap(error: Rejected, sent: int) -> int | None:
    """Return a lower cap to try, if the server refused `sent` as more than the model can write, or else None.

    That is the limit which the error states. If it states none, it is half of `sent`.
    """
    if not (_CAP.search(error.detail) and _TOO_LARGE.search(error.detail)) or _CONTEXT.search(error.detail):
        return None
    stated = re.findall(r"(?<![\w.-])\d{2,9}(?![\w-])", re.sub(r"(?<=\d),(?=\d{3})", "", error.message))
    lower = [number for number in map(int, stated) if number < sent]
    if not lower:
        return sent // 2 if sent >= 512 else None
    return max(lower) - ("(exclusive)" in error.detail)


def cap_that_fits(error: Rejected, sent: int) -> int | None:
    """Return the cap that fits in the context beside the prompt if `sent` did not fit, or else None."""
    context, prompt = _CONTEXT.search(error.detail), _PROMPT_SIZE.search(error.detail)
    left = int(context[1]) - int(prompt[1]) if context and prompt else 0
    return left if 0 < left < sent else None


def fault(error: Rejected, endpoint: Endpoint, offered: Sequence[str] = ()) -> Fault:
    """Convert a server's error to a Fault that says what went wrong, what to do, and whether to retry.

    `offered` is the server's list of models, from which to suggest one if the name was wrong.
    """
    status = "an error in an HTTP 200" if error.in_200 else f"HTTP {error.status}"
    said = f"{status}: {error.message[:300].rstrip('. ')}"
    url = endpoint.url
    if is_quota(error):
        return Fault(f"The quota or credit at {url} is spent ({said}). Top it up.")
    if is_bad_key(error) or error.status == 403:
        advice = (
            f"Check the key in {endpoint.key_env}."
            if endpoint.key_env
            else "No key was sent; name the variable that holds one with key_env=NAME."
        )
        return Fault(f"{url} refused access ({said}). {advice}")
    if is_unknown_model(error):
        advice = suggest(endpoint.model, offered) if offered else "Check the model's name and the base URL."
        if not offered and endpoint.sdk == "openai" and not endpoint.official and not url.endswith("/v1"):
            advice = "Check the model's name, and whether the base URL should end in /v1."
        return Fault(f"{url} has no model {endpoint.model!r} ({said}). {advice}")
    if 300 <= error.status < 400:
        return Fault(f"{url} redirects, and keys never follow a redirect. Use the final address.")
    if error.status in (402, 408, 409, 425, 429) or error.status >= 500:
        what = "is limiting the rate" if error.status == 429 else "failed"
        temporary = Fault(f"{url} {what} ({said}).", retry=True, after=error.retry_after)
        temporary.limited = error.status in (429, 529)
        return temporary
    if error.status in (400, 413, 422) and _CONTEXT_OVERFLOW.search(error.detail):
        return Overflow(f"The prompt is too long for {endpoint.model} ({said}).")
    return Fault(f"{url} refused the request ({said}).")
