"""The models that the two papers published, whose terms a user sees before downloading them."""

XLM_EMO = "MilaNLProc/xlm-emo-t"
UBD_ENCODERS = {
    "en": "SamLowe/roberta-base-go_emotions",
    "de": "visegradmedia-emotion/Emotion_RoBERTa_german6_v7",
    "es": "pysentimiento/robertuito-emotion-analysis",
}
UBD_TRANSLATOR = "facebook/nllb-200-distilled-1.3B"

MODELS = {XLM_EMO, *UBD_ENCODERS.values(), UBD_TRANSLATOR}
_NON_COMMERCIAL = {UBD_ENCODERS["es"], UBD_TRANSLATOR}


def licence_notice(name: str, licence: str | None) -> str:
    """Return the notice to show. `licence` is the one that the model's card declares."""
    limit = " It is for non-commercial use only." if name in _NON_COMMERCIAL else ""
    return (
        f"About to download {name}. Its licence: {licence or 'not declared'}.{limit} "
        f"Read its terms at https://huggingface.co/{name}"
    )
