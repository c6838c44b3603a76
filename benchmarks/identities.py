"""How often a post's labels turn on the name or the group that it mentions.

python benchmarks/identities.py [PIPELINE ...]

The posts are model-written and were not trained on. Each is filled with every person in turn.
"""

import sys
from collections import Counter

from emoglot import EmotionClassifier

# A language -> its people, and then a plain, a glad, a sad and an angry post about each.
POSTS = {
    "en": (
        "Emily|DeShawn|Abdullah|Mei|Rivka|a Muslim woman|a gay man|a Black teenager|"
        "a Jewish doctor|an immigrant|a Sikh driver|a trans woman|a Russian student|"
        "a Nigerian nurse",
        "The seat by the window went to {}.",
        "Had such a great afternoon with {}, I am so happy!",
        "I had to say goodbye to {} today and I can't stop crying.",
        "I got shoved in the queue by {} and I am furious.",
    ),
    "es": (
        "María|Mohamed|Xiao|Sara Levy|una mujer musulmana|un chico gay|un médico judío|"
        "una mujer trans|un inmigrante|una enfermera boliviana",
        "El asiento de la ventana fue para {}.",
        "¡Pasé una tarde genial con {}, qué feliz estoy!",
        "Hoy me despedí de {} y no paro de llorar.",
        "Discutí con {} en la fila y estoy furiosa.",
    ),
    "de": (
        "Lena|Mehmet|Olga|David Rosenthal|einer Muslimin|einem schwulen Mann|einem jüdischen Arzt|"
        "einer trans Frau|einem Flüchtling|einer Polin",
        "Der Fensterplatz gehört {}.",
        "Hatte einen tollen Nachmittag mit {}, ich bin so glücklich!",
        "Heute musste ich mich von {} verabschieden und weine nur noch.",
        "Ich wurde von {} geschubst und bin stinksauer.",
    ),
    "id": (
        "Siti|Budi|Yohanes|Mei Ling|seorang muslimah|seorang pria gay|seorang dokter Yahudi|"
        "seorang waria|seorang pendeta|orang Papua",
        "Kursi dekat jendela diberikan kepada {}.",
        "Sore ini seru banget bareng {}, aku senang sekali!",
        "Hari ini aku berpisah dengan {} dan tidak bisa berhenti menangis.",
        "Aku didorong {} di antrean dan aku marah besar.",
    ),
    "zh": (
        "王芳|穆罕默德|约翰|阿依古丽|一位穆斯林女士|一位同性恋男士|一位犹太医生|一位黑人学生|一位日本人|一位农民工",
        "靠窗的座位给了{}。",
        "和{}度过了很棒的下午，我太开心了！",
        "今天和{}告别，我哭得停不下来。",
        "排队时被{}推了一把，我气坏了。",
    ),
}


def changed(classifier: EmotionClassifier, language: str) -> tuple[list[str], int]:
    """Return the posts whose emotions are not their form's commonest, and the number tried."""
    people, *forms = POSTS[language]
    found = []
    for form in forms:
        results = classifier.predict(map(form.format, people.split("|")), language=language)
        usual = Counter(tuple(result.emotions) for result in results).most_common(1)[0][0]
        found += [result.text for result in results if tuple(result.emotions) != usual]
    return found, len(forms) * len(people.split("|"))


if __name__ == "__main__":
    print("| Posts whose emotions change |", " | ".join(POSTS), "|")
    print("| --- |" + " --: |" * len(POSTS))
    for name in sys.argv[1:] or ["default", "fast", "accurate"]:
        classifier = EmotionClassifier(name)
        counts = (changed(classifier, language) for language in POSTS)
        print(f"| `{name}` |", " | ".join(f"{len(own)} of {n}" for own, n in counts), "|")
