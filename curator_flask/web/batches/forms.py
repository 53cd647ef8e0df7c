"""The forms of the new-batch wizard, of an upload, of a case and of the holdout."""

from flask_wtf.file import FileRequired, MultipleFileField
from wtforms import HiddenField, RadioField, SelectChoice, SelectField

from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.web.forms.base import NO_AUTOFILL, Form, OneLine
from curator_flask.web.forms.number_fields import Number, Percent
from curator_flask.web.forms.remembering_fields import Name

# A batch either follows its interpreter's latest version, or is frozen at one.
CURRENT = "current"
FROZEN = "frozen"


class NameFields:
    name = Name(_l("Batch name"), required_message=_l("Enter a name for this batch."), render_kw=NO_AUTOFILL)


class NameForm(NameFields, Form):
    interpreter = SelectField(_l("Interpreter"))


class GradingForm(Form):
    grading_mode = RadioField(
        _l("Grading"),
        choices=[
            SelectChoice(GradingMode.AUTOMATIC.value, _l("Automatic")),
            SelectChoice(GradingMode.MANUAL.value, _l("Manual review")),
        ],
    )


class InstructionsForm(Form):
    instructions = RadioField(
        _l("Instructions"),
        choices=[
            SelectChoice(CURRENT, _l("Use current instructions")),
            SelectChoice(FROZEN, _l("Freeze today's instructions")),
        ],
    )


class UploadForm(Form):
    file = MultipleFileField(_l("Files"), validators=[FileRequired(_l("Choose a file to import."))])


class CaseForm(Form):
    """The fields that every case has.

    `based_on` is the revision or the batch version that the form was opened at. It reveals a form that
    someone else has overtaken, or that is submitted twice.
    """

    based_on = HiddenField()
    label = OneLine(_l("Label"))
    tags = OneLine(_l("Tags"), description=_l("Separated by commas."))


class HoldoutForm(Form):
    share = Percent(_l("Percentage of the batch"), required=True, default=20)
    seed = Number(
        _l("Number for the random draw"), minimum=0, maximum=1_000_000_000, whole=True, required=True, default=1
    )
