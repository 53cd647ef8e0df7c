"""Puts the failures of a sign-in into plain words. No message quotes a token, a code or the client secret."""

import re

from authlib.integrations.base_client import InvalidIDTokenError, OAuthError
from joserfc.errors import BadSignatureError, ClaimError, InvalidKeyIdError, UnsupportedAlgorithmError

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.providers.text import one_line

# Matches an error code of OAuth's, such as "invalid_scope".
ERROR_CODE = re.compile(r"[a-z_]{1,40}")


class SignOnError(InputError):
    """A sign-in has failed, or the identity provider cannot be used. The message says why."""


def explain_denial(code: str, description: str) -> str:
    """Explain why the provider sent the browser back with an error in place of a code."""
    if code == "access_denied":
        sentence = _("The sign-in was cancelled, or the provider does not let you use this app.")
    else:
        sentence = _explain_code(code)
    if not description.strip():
        return sentence
    return sentence + " " + _("The provider's message: %(words)s", words=one_line(description, limit=300))


def explain_oauth_error(error: OAuthError) -> str:
    """Explain why the provider would not exchange the code, or why its ID token was refused.

    The provider's own description is left out, as it may repeat what we sent.
    """
    if isinstance(error, InvalidIDTokenError):
        return _explain_bad_token(error.__cause__)
    if error.error in ("invalid_client", "unauthorized_client"):
        return _("The provider rejected our client id or secret, which may have expired. Tell an admin.")
    if error.error == "invalid_grant":
        return _("The provider says that this sign-in was already used or has expired. Start again.")
    return _explain_code(str(error.error))


def explain_unreadable_reply() -> str:
    return _("The provider's reply could not be read. Try again, and tell an admin if it keeps happening.")


def _explain_code(code: str) -> str:
    if not ERROR_CODE.fullmatch(code):
        return explain_unreadable_reply()
    return _("The provider refused the sign-in, with the error %(code)s.", code=code)


def _explain_bad_token(cause: BaseException | None) -> str:
    if isinstance(cause, BadSignatureError | InvalidKeyIdError | UnsupportedAlgorithmError):
        return _("The proof of who you are was not signed with the provider's keys. Tell an admin.")
    claim = cause.claim if isinstance(cause, ClaimError) else None
    if claim in ("exp", "nbf", "iat"):
        return _(
            "The proof of who you are has expired, or is not valid yet. Ask an admin to check this server's clock."
        )
    if claim in ("aud", "azp"):
        return _("The proof of who you are was made for another app. Ask an admin to check the client id.")
    if claim == "iss":
        return _("The proof of who you are came from another issuer than the one in Settings. Tell an admin.")
    if claim == "nonce":
        return _("The proof of who you are belongs to another sign-in. Start again.")
    return explain_unreadable_reply()
