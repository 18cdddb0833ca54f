"""Label files and CSV exports."""

from lookalike.tables.columns import LabelFileChoices as LabelFileChoices
from lookalike.tables.label_files import LabelReport as LabelReport
from lookalike.tables.preview import LabelFilePreview as LabelFilePreview
from lookalike.tables.sheets import TABLE_SUFFIXES as TABLE_SUFFIXES
from lookalike.tables.spreadsheets import label_rows as label_rows
from lookalike.tables.spreadsheets import write_csv as write_csv
