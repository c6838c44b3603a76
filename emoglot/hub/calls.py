"""What every call to the Hugging Face hub gets: a time limit, and errors that say what to do."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy import httpx2
lazy from huggingface_hub import constants, errors, get_session
lazy from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

from emoglot.errors import ModelError

# A huge limit is how people ask for none, but the system refuses a wait of over 24 days.
_LONGEST_WAIT_SECONDS = 24 * 60 * 60


@contextmanager
def calling_hub(model: str) -> Iterator[None]:
    """Silence the hub's client, limit its waits, and turn its exceptions into ModelError."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # Hooks keep any client that the user's program has set up, as a new one would not.
        hooks = get_session().event_hooks
        if _limit_time not in hooks["request"]:
            hooks["request"].append(_limit_time)
            hooks["response"].append(_announce_wait)
        with disable_progress_bars():
            yield
    except Exception as error:  # the client lets its transport's errors through
        raise ModelError(_explain(model, error)) from error


def _timeout_seconds() -> float:
    return min(constants.HF_HUB_ETAG_TIMEOUT, constants.HF_HUB_DOWNLOAD_TIMEOUT)


def _limit_time(request: httpx2.Request) -> None:
    """The client limits downloads, but would wait for ever for a revision or a listing."""
    limits = request.extensions.get("timeout", {})
    request.extensions["timeout"] = {
        phase: min(limits.get(phase) or _timeout_seconds(), _LONGEST_WAIT_SECONDS)
        for phase in ("connect", "read", "write", "pool")
    }


def _announce_wait(response: httpx2.Response) -> None:
    """The client may now wait for minutes, as long as the hub asks it to."""
    if response.status_code == 429:
        print("The Hugging Face hub is limiting requests from this address.", file=sys.stderr)


def _explain(model: str, error: BaseException) -> str:
    failed = f"{model} could not be downloaded from the Hugging Face hub"
    cause: BaseException | None = error
    while cause:  # the client wraps most failures in "not found in the cache"
        match cause:
            case errors.HfHubHTTPError(response=httpx2.Response(status_code=429)):
                return (
                    f"{failed}, which has had too many requests from this address (429). "
                    "Try again in five minutes, or set HF_TOKEN, which has a higher limit."
                )
            case errors.HfHubHTTPError() if cause.response.status_code >= 500:
                return f"{failed}, which is down ({cause.response.status_code}). Try again later."
            case errors.HfHubHTTPError():
                return _not_found(model, f" (the hub answered {cause.response.status_code})")
            case errors.HFValidationError():
                return _not_found(model, "")
            case errors.OfflineModeIsEnabled():
                return f"{failed}, because HF_HUB_OFFLINE is set. Unset it, or name a local folder."
            case httpx2.TimeoutException():
                return (
                    f"{failed}, which did not answer in time. Check the connection. On a slow one, "
                    "raise HF_HUB_ETAG_TIMEOUT and HF_HUB_DOWNLOAD_TIMEOUT, which are in seconds."
                )
            case httpx2.TransportError():
                error = cause
                break
        cause = cause.__cause__
    return (
        f"{failed}: {str(error).rstrip('.')}. Check the connection, any proxy in HTTPS_PROXY or "
        "ALL_PROXY, and the free disk space, or name a local folder."
    )


def _not_found(model: str, answer: str) -> str:
    return (
        f"{model} is neither a folder here nor a model that the Hugging Face hub will give"
        f"{answer}. Check the name; for a private or gated model, set HF_TOKEN."
    )
