"""The sentences of a result's grading offers."""

from collections.abc import Iterator

from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.results.grading_offers import Offer, OfferKind


def describe(offer: Offer) -> str:
    """Say what is the matter, for any reader."""
    if offer.kind == OfferKind.FIELD:
        return " ".join(_describe_field_offer(offer))
    return ngettext(
        '%(num)s wrong answer to "%(step)s" is the right answer with other words around it.',
        '%(num)s wrong answers to "%(step)s" are the right answer with other words around it.',
        offer.count,
        step=offer.step_name,
    )


def describe_with_remedy(offer: Offer) -> str:
    """Say what is the matter and how to settle it, where there is no button: in the terminal and the report."""
    sentences = [describe(offer)]
    if offer.kind == OfferKind.FIELD:
        if offer.fields:
            sentences.append(_("Which field is it: %(fields)s?", fields=quote_names(offer.fields)))
        # No field is filled in: the one that most often equals the reference may be the one that hides wrong answers.
        placeholder = _("name of the field")
        option = f'field = "<{placeholder}>", field_may_be_missing = true'
        sentences.append(_("Choose it on the result's page."))
    else:
        option = "accept_words_around = true"
        sentences.append(_("You can accept them on the result's page."))
    in_a_suite = f"options = {{ {option} }}"
    sentences.append(_("For a suite's next runs, give the step an option such as `%(option)s`.", option=in_a_suite))
    return " ".join(sentences)


def _describe_field_offer(offer: Offer) -> Iterator[str]:
    ungraded = offer.count - offer.in_another_field
    if ungraded:
        yield ngettext(
            '%(num)s answer to "%(step)s" has no grade, because more than one of its fields could be the answer.',
            '%(num)s answers to "%(step)s" have no grade, because more than one of their fields could be the answer.',
            ungraded,
            step=offer.step_name,
        )
    if offer.in_another_field:
        yield ngettext(
            '%(num)s answer to "%(step)s" counts as wrong, but has the reference in a field that was not compared.',
            '%(num)s answers to "%(step)s" count as wrong, but have the reference in a field that was not compared.',
            offer.in_another_field,
            step=offer.step_name,
        )
