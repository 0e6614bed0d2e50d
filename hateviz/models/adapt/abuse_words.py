"""Kinds of abusive words in English, as evidence for adapting.

Guidelines differ most in which of these they count: to one, swearing is the offence, and to another it is beside the
point. A hundred labels cannot weigh each word, but they can weigh eight kinds. The lists are model-written from general
knowledge. They hold no neutral name of any group, and are matched exactly, since similar words would bring those in.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from hateviz.schema import Floats
from hateviz.text.languages import looks_english
from hateviz.text.steps import BY_SIGN, tokenize
from hateviz.text.token_rows import token_rows

KINDS = {
    "obscenity": (
        "fuck fucking fucked fucker fuckin fck fcking fuk fuking motherfucker motherfucking shit shitty shithole "
        "shithead bullshit horseshit damn damned goddamn ass asses asshole arse arsehole crap piss pissed bastard wtf "
        "stfu gtfo bollocks"
    ),
    "insult": (
        "idiot idiotic stupid stupidity moron moronic dumb dumbass jackass loser fool retard retarded pathetic ugly "
        "fat useless worthless ignorant liar hypocrite coward clown jerk creep freak imbecile twat wanker prick douche "
        "douchebag dickhead suck crazy insane lunatic psycho brainless"
    ),
    "sexist slur": "bitch bitches bitchy whore slut slutty cunt hoe skank thot hag tramp slag bimbo feminazi",
    "group slur": "nigger nigga faggot fag dyke tranny trannies kike spic chink gook paki wetback raghead coon",
    "sexual": "sex dick cock pussy pussies tit boob penis vagina horny naked porn blowjob anal cum rape raped raping",
    "violence": "kill murder shoot hang stab beat punch slap burn die exterminate torture strangle lynch",
    "contempt": (
        "hate disgusting vile evil filthy nasty sick despicable disgrace disgraceful horrible awful gross racist "
        "traitor corrupt"
    ),
    "dehumanising": (
        "scum scumbag trash garbage filth vermin parasite rat pig animal savage cockroach cockroaches subhuman "
        "invader thug criminal terrorist"
    ),
}
_STEPS = (BY_SIGN, "drop_mentions", "drop_urls", "split_hashtags", "lower")
_STRETCHED = re.compile(r"(.)\1{2,}")
_SAMPLE = 300


class AbuseWords:
    """A column for each kind that a text has a word of, and a last one that grows ever more slowly with their count."""

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self.kinds = dict(kinds)
        """A checkpoint keeps its own copy, so that it predicts the same when the lists have changed."""
        self.width = len(kinds) + bool(kinds)
        self._kind_of = {word: kind for kind, words in enumerate(kinds.values()) for word in words.split()}

    @classmethod
    def suited_to(cls, texts: Sequence[str]) -> "AbuseWords":
        """None at all for another language, in which "die" or "hang" may mean anything."""
        return cls(KINDS if looks_english(texts[:: max(1, len(texts) // _SAMPLE)]) else {})

    def _kind(self, token: str) -> int:
        forms = [token, *(_STRETCHED.sub(kept, token) for kept in (r"\1", r"\1\1") if _STRETCHED.search(token))]
        known = (self._kind_of.get(word, -1) for form in forms for word in (form, form.removesuffix("s")))
        return next((kind for kind in known if kind >= 0), -1)

    def _one_hot(self, tokens: Sequence[str]) -> Floats:
        return np.eye(len(self.kinds) + 1)[[self._kind(token) for token in tokens], :-1]

    def encode(self, texts: Sequence[str]) -> Floats:
        has = np.zeros((len(texts), len(self.kinds) + 1))
        if self.kinds:
            rows = token_rows(texts, _STEPS)
            kinds = np.array([self._kind(token) for token in rows.vocabulary], dtype=np.int64)
            has[np.repeat(np.arange(len(texts)), np.diff(rows.bounds)), kinds[rows.ids]] = 1
            has[:, -1] = np.sqrt(has[:, :-1].sum(axis=1))
        return has[:, : self.width]

    def parts(self, text: str) -> Floats:
        """What each word adds to the text's columns. Words of one kind share it equally."""
        tokens = tokenize(text, _STEPS)
        parts = np.zeros((len(tokens.words), len(self.kinds)))
        np.add.at(parts, list(tokens.owners), self._one_hot(tokens.texts))
        parts /= np.maximum(parts.sum(axis=0), 1)
        of_count = parts.sum(axis=1, keepdims=True) / np.sqrt(max(parts.sum(), 1))
        return np.hstack([parts, of_count])[:, : self.width]
