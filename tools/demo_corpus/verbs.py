"""Turning a verb phrase such as "lives in {L}" into its other forms."""

from typing import NamedTuple

from lists import items, load


class Verb(NamedTuple):
    base: str
    present: str
    past: str
    done: str
    ing: str


def _regular(base: str) -> Verb:
    stem = base.removesuffix("e")
    if base.endswith("y") and base[-2] not in "aeou":
        return Verb(base, f"{base[:-1]}ies", f"{base[:-1]}ied", f"{base[:-1]}ied", f"{base}ing")
    ending = "es" if base.endswith(("s", "sh", "ch")) else "s"
    return Verb(base, base + ending, f"{stem}ed", f"{stem}ed", f"{stem}ing")


_LISTS = load("words.toml")["verbs"]
_VERBS = [
    *(_regular(base) for base in items(_LISTS["regular"])),
    *(Verb(*forms.split()) for forms in items(_LISTS["irregular"])),
]
_BY_FINITE_FORM = {form: verb for verb in _VERBS for form in (verb.present, verb.past)}
_PARTICIPLES = {verb.done for verb in _VERBS}
_PLURALS = {"is": "are", "was": "were", "has": "have", "does": "do"}


class VerbPhrase:
    """A phrase that starts with a verb of words.toml, in the third person singular.

    Args:
        text: The phrase.
        is_plural: Whether its forms are to agree with a plural subject.
    """

    def __init__(self, text: str, is_plural: bool) -> None:
        self._word, _, self._rest = text.partition(" ")
        self._verb = _BY_FINITE_FORM[self._word]
        self._is_plural = is_plural
        self._is_perfect = self._word == "has" and self._rest.split()[0] in _PARTICIPLES
        self._has_auxiliary = self._is_perfect or self._verb.base == "be"

    @property
    def auxiliary(self) -> str:
        """The verb that a question or a denial starts with."""
        if self._has_auxiliary:
            word = self._word
        elif self._word == self._verb.present:
            word = "does"
        else:
            word = "did"
        return _PLURALS.get(word, word) if self._is_plural else word

    def inflected(self, form: str, subject: str) -> str:
        """The phrase in another form.

        Args:
            form: One of those that README.md lists.
            subject: The slot that a question puts after its first word.
        """
        whole = f"{self._finite()} {self._rest}"
        after_auxiliary = self._rest if self._has_auxiliary else f"{self._verb.base} {self._rest}"
        done = self._rest if self._is_perfect else f"{self._verb.done} {self._rest}"
        forms = {
            "stated": whole,
            "single": whole,
            "not": f"{self.auxiliary}[ not| not|n't] {after_auxiliary}",
            "never": self._never(done),
            "asked": f"{self.auxiliary} {subject} {after_auxiliary}",
            "base": f"{self._verb.base} {self._rest}",
            "done": done,
            "ing": f"{self._verb.ing} {self._rest}",
        }
        return forms[form]

    def _never(self, done: str) -> str:
        if self._word == self._verb.present:
            have = "have" if self._is_plural else "has"
            return f"{have} never {done}"
        if self._has_auxiliary:
            return f"{self.auxiliary} never {self._rest}"
        return f"never {self._word} {self._rest}"

    def _finite(self) -> str:
        if self._has_auxiliary:
            return self.auxiliary
        if self._is_plural and self._word == self._verb.present:
            return self._verb.base
        return self._word
