"""What the labels mean, as coders are told. docs/codebook.md is the full text."""

from collections.abc import Iterable

from emoglot.posts import NEUTRAL

INSTRUCTIONS = (
    "Label what most readers would say the author feels in the post, from its words, emoji and "
    "tone. Read sarcasm as it is meant. A topic is not a feeling: news of a death, a war or a win, "
    "told flatly, has no emotion. A post may have several emotions; many have none. Work in the "
    "order given and skip no post, however hard. You may stop early."
)
_MEANINGS = {
    "anger": "Annoyance, frustration, outrage, hostile insult or mockery.",
    "disgust": "Revulsion, physical or moral; contempt. Not every angry post.",
    "fear": "Worry, anxiety, dread, panic.",
    "joy": "Happiness, amusement, excitement, pride, relief, affection, warm praise or thanks.",
    "sadness": "Grief, disappointment, loneliness, regret, longing, condolence.",
    "surprise": "Amazement, shock, disbelief. Not a mere question.",
    NEUTRAL: "None of the emotions: an advert, a question, an opinion calmly put, or a feeling "
    "that is only reported of someone else.",
    "sentiment": "Positive, negative, or neutral if it is neither or evenly mixed. A post can be "
    "negative with no emotion, as a calm criticism is.",
    "hope": "Optimism, a wish or prayer for what is to come, encouragement.",
}


def codebook(columns: Iterable[str]) -> dict[str, str]:
    return {own: _MEANINGS.get(own.lower(), "As your own codebook defines it.") for own in columns}
