"""Whether the sample has matched, and the distances behind that."""

from PySide6.QtWidgets import QWidget

from lookalike.sampling.verdict import MATCH_SHARE
from lookalike.studies.generalization import Sample
from lookalike_gui.widgets.layout import column, heading, row
from lookalike_gui.widgets.text import Text, counted


class Verdict(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.word, self._meaning = Text(role="title"), Text(role="muted")
        names = ("Starting noise", "Real neighbours", "This sample")
        self._values = [Text(role="strong", wrap=False) for _ in names]
        rows = (
            row(Text(name, wrap=False), None, value)
            for name, value in zip(names, self._values, strict=True)
        )
        rule = (
            "Real neighbours: how far an image of this collection typically is from its nearest. "
            f"A sample within {MATCH_SHARE:.0%} of that has matched."
        )
        verdict = column(heading("Verdict"), self.word, self._meaning)
        self.setLayout(column(verdict, 10, heading("Distances"), *rows, Text(rule, "muted")))

    def show_sample(self, sample: Sample | None, *, running: bool) -> None:
        if sample is None:
            word, role, meaning = "No sample yet", "title", ""
        elif sample.matched:
            word, role = "Matched", "good"
            meaning = (
                f"All three pictures share their {counted(len(sample.code), 'number')}, so this "
                "representation cannot tell them apart, however different they look to you."
            )
        elif running:
            word, role, meaning = "Cooling…", "title", "The noise is drawn towards the numbers."
        else:
            word, role = "Not matched", "bad"
            meaning = (
                "The sampler stopped before the numbers agreed, so this picture proves nothing."
            )
        self.word.setText(word)
        self.word.set_role(role)
        self._meaning.setText(meaning)
        distances = sample and (sample.start_distance, sample.neighbour_distance, sample.distance)
        for index, label in enumerate(self._values):
            label.setText(f"{distances[index]:,.1f}" if distances else "")
